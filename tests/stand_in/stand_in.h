#pragma once

// A GPU for tests, in one library that stands in for libcuda and libcupti. Each call goes through
// the driver function that it is named for, with CUPTI's callbacks and records. Stream zero is the
// default one. These variables change it:
//
//   STAND_IN_CUPTI      CUPTI's version, as 22 for that of CUDA 12.4
//   STAND_IN_DRIVER     the driver's CUDA, as 12040. An older one than the toolkit takes only PTX
//   STAND_IN_PTX        a file for the PTX that it is given
//   STAND_IN_SUBSCRIBE  the error that cuptiSubscribe gives
//   STAND_IN_REENTRY    if 0, a question about a kernel or an address aborts inside a callback

#ifdef __cplusplus
extern "C" {
#endif

int gpu_launch(const char* kernel, int microseconds, int block, int local_bytes, int stream);
int gpu_launch_with(const char* kernel, long first, long second);
int gpu_upload(long bytes, int stream);
int gpu_download(long bytes, int stream);  ///< To pageable memory.
int gpu_copy(long bytes, int stream);
int gpu_fill(int stream);
long gpu_allocate(long bytes);
int gpu_free(long address);
int gpu_unload(void);
int gpu_wait(void);
int gpu_wait_for_device(void);  ///< As the runtime of CUDA 13 does.
int gpu_query(void);            ///< It is never ready.

/// Until the end, launches go into the one graph.
int gpu_begin_capture(void);
int gpu_end_capture(void);
int gpu_add_loop(int microseconds);  ///< A conditional node, which an old CUPTI does not see.
int gpu_launch_graph(void);

/// By a call that CUPTI does not know. The next synchronization takes as long.
void gpu_unknown_work(int microseconds);

/// As torch.profiler does.
void gpu_take_buffers(void);
void gpu_drop_record(void);

#ifdef __cplusplus
}
#endif
