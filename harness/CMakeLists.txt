# A library links only those that it may include. CONTRIBUTING.md lists the same graph.

_paceline_require(nlohmann_json::nlohmann_json nlohmann_json 3.11 json https://github.com/nlohmann/json.git v3.11.3)

_paceline_add_library(
  base
  SOURCES base/digest.cpp base/files.cpp base/json/archive.cpp base/json/document.cpp base/json/layout.cpp base/keeper.cpp base/library.cpp base/machine.cpp base/process.cpp base/process_tree.cpp base/statistics.cpp base/text.cpp
  USES ${CMAKE_DL_LIBS} pthread
)
target_include_directories(
  paceline_base
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
)

_paceline_add_library(
  model
  SOURCES model/baseline.cpp model/cubin.cpp model/format1.cpp model/frames.cpp model/gauges.cpp model/kernel_name.cpp model/kernel_times.cpp model/measurement.cpp model/printed_value.cpp model/sweep.cpp model/symbol.cpp model/throughput.cpp
  USES paceline_base
)
_paceline_add_library(
  measure
  SOURCES measure/bursts.cpp measure/call_kind.cpp measure/caller.cpp measure/case.cpp measure/census.cpp measure/fingerprint.cpp measure/gpu_leaks.cpp measure/gpu_sampler.cpp measure/host_sampler.cpp measure/leaks.cpp measure/ledger.cpp measure/pacing.cpp measure/printed_value.cpp measure/run.cpp measure/second_timer.cpp measure/sites.cpp measure/slow_calls.cpp measure/stack.cpp measure/this_host.cpp measure/trace.cpp measure/tracing_cost.cpp measure/watch.cpp measure/work.cpp
  USES paceline_model
)

# Only one source sees the JSON library, and a user's test program gets none of its headers.
target_include_directories(
  paceline_base
  SYSTEM
  PRIVATE "$<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>"
)

set_source_files_properties(
  base/json/document.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release,RelWithDebInfo>:-O2>" SKIP_UNITY_BUILD_INCLUSION ON
)

include(measure/cuda/Cuda.cmake)
set_property(GLOBAL PROPERTY PACELINE_ADAPTER_SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/frameworks")
_paceline_add_adapters()

# No test links the rest.
if(PACELINE_TOOL)
  return()
endif()

target_sources(
  paceline_model
  PRIVATE model/baseline_reader.cpp model/baseline_writer.cpp model/trace_log.cpp model/verdict.cpp
)
_paceline_add_library(judge SOURCES judge/band.cpp judge/budget.cpp judge/code.cpp judge/decision.cpp judge/gauges.cpp judge/judge.cpp judge/kernel_shares.cpp judge/kernel_times.cpp judge/kind.cpp judge/limits.cpp judge/machine.cpp judge/metric.cpp judge/overlap.cpp judge/pairs.cpp judge/steady_call.cpp judge/trace.cpp judge/trace_times.cpp judge/usage.cpp judge/witnesses.cpp judge/occupancy.cpp USES paceline_model)
_paceline_add_library(baseline SOURCES baseline/conflicts.cpp baseline/consent.cpp baseline/git.cpp baseline/groups.cpp baseline/history.cpp baseline/identity.cpp baseline/kernel_likeness.cpp baseline/kernel_pairs.cpp baseline/log.cpp baseline/merge.cpp baseline/names.cpp baseline/record.cpp baseline/rename.cpp baseline/store.cpp baseline/trace_record.cpp baseline/update.cpp USES paceline_judge)
_paceline_add_library(history SOURCES history/change_points.cpp history/collector.cpp history/history.cpp history/log.cpp history/steps.cpp history/timeline.cpp USES paceline_baseline)
_paceline_add_library(import SOURCES import/attribution.cpp import/binaries.cpp import/code_files.cpp import/cuobjdump.cpp import/declarations.cpp import/google_benchmark.cpp import/usage_tables.cpp import/import.cpp import/nvbench.cpp import/project.cpp import/test_sources.cpp import/traces.cpp USES paceline_model)
_paceline_add_library(run SOURCES run/affected.cpp run/baselines.cpp run/build_lock.cpp run/block_sizes.cpp run/build_tree.cpp run/cards.cpp run/checkout.cpp run/command_runner.cpp run/confirmation.cpp run/countdown.cpp run/ctest_options.cpp run/ctest_runner.cpp run/ctest_selection.cpp run/discovery.cpp run/evidence.cpp run/forecast.cpp run/from_files.cpp run/gpus.cpp run/isolation.cpp run/kernel_check.cpp run/launch.cpp run/look_ahead.cpp run/pattern.cpp run/plan.cpp run/progress.cpp run/reference_build.cpp run/relocation.cpp run/results_folder.cpp run/runner.cpp run/selection.cpp run/sharing.cpp run/stale.cpp run/suite.cpp run/trace_job.cpp run/two_builds.cpp run/unjudged.cpp run/updater.cpp run/values.cpp USES paceline_baseline paceline_import)
foreach(file __init__ _allocators _pool_uses _sources)
  string(REGEX REPLACE "^_+|_+$" "" name ${file})
  _paceline_embed(paceline_run paceline::plugin_${name}_py "${CMAKE_CURRENT_SOURCE_DIR}/tracer/paceline_trace/${file}.py")
endforeach()
_paceline_add_library(report SOURCES report/advice.cpp report/causes.cpp report/changes.cpp report/code.cpp report/dashboards.cpp report/doctor.cpp report/escape.cpp report/explain.cpp report/gauges.cpp report/grid.cpp report/groups.cpp report/history_csv.cpp report/history_page.cpp report/html.cpp report/junit.cpp report/kernels.cpp report/lead.cpp report/machine.cpp report/markdown.cpp report/pairs.cpp report/sites.cpp report/steps.cpp report/terminal.cpp report/text.cpp report/trace.cpp report/updates.cpp report/usage.cpp report/what_changed.cpp USES paceline_history)
_paceline_use_fmt(paceline_report)
foreach(
  part
  page.html
  page.css
  page.js
  charts.js
  history.html
  history.js
)
  string(MAKE_C_IDENTIFIER ${part} function)
  _paceline_embed(paceline_report paceline::${function} "${CMAKE_CURRENT_SOURCE_DIR}/report/page/${part}")
endforeach()

include(tracer/Tracer.cmake)

add_executable(paceline_probe measure/probe_main.cpp)
_paceline_set_up_target(paceline_probe)
target_link_libraries(paceline_probe PRIVATE paceline_measure)
set_target_properties(
  paceline_probe
  PROPERTIES OUTPUT_NAME paceline-probe RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
)
