#pragma once

// The workloads, behind a C interface so that a timer in any language can run the same code.

struct CUstream_st;

extern "C" {
int workload_count();
const char* workload_name(int index);

/// Frees the last workload's memory, and makes this one ready.
void workload_prepare(int index);

/// Runs the prepared workload once, ordered on `stream`.
void workload_run(CUstream_st* stream);
}
