#pragma once

// A GPU for tests of the tracer. Each call goes through the driver function that it is named for,
// with CUPTI's callbacks and records. Stream zero is the default one.

#ifdef __cplusplus
extern "C" {
#endif

int gpu_launch(const char* kernel, int microseconds, int block, int local_bytes, int stream);
int gpu_upload(long bytes, int stream);
int gpu_download(long bytes, int stream);  ///< To pageable memory.
int gpu_copy(long bytes, int stream);
int gpu_fill(int stream);
long gpu_allocate(long bytes);
int gpu_free(long address);
int gpu_wait(void);
int gpu_query(void);  ///< It is never ready.

/// Until the end, launches go into the one graph.
int gpu_begin_capture(void);
int gpu_end_capture(void);
int gpu_launch_graph(void);

/// As torch.profiler does.
void gpu_take_buffers(void);
void gpu_drop_record(void);

#ifdef __cplusplus
}
#endif
