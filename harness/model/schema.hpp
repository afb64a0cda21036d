#pragma once

// The JSON of measurements and baselines. docs/formats.md describes the same keys for users.

#include "base/json/archive.hpp"
#include "model/baseline.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// Refuses a document whose "format" is not one that this version reads.
inline void check_format(const json::Node& format) {
  if (format.number() > kFormat) {
    format.fail("is " + format.dump() + ", but this Paceline reads format " +
                std::to_string(kFormat) + ": a newer one wrote the file. Upgrade Paceline");
  }
  if (format.number() != kFormat) format.fail("must be " + std::to_string(kFormat));
}

template <class A, class Enum, class T>
void each_field(A& a, Per<Enum, T>& values, json::Range range) {
  for (const Enum key : every<Enum>()) a.optional(name_of(key), values[key], range);
}

template <class A, class T>
void fields(A& a, Per<Canary, T>& canaries) {
  each_field(a, canaries, json::Range::positive);
}

template <class A>
void fields(A& a, Gauges& gauges) {
  each_field(a, gauges, json::Range::non_negative);
  a.optional("counters", gauges.counters);
}

template <class A>
void fields(A& a, Traits& traits) {
  each_field(a, traits, json::Range::non_negative);
}

inline void fields(json::Writer& writer, Fingerprint& fingerprint) {
  for (const Part part : every<Part>()) writer.optional(name_of(part), to_hex(fingerprint[part]));
}

inline void fields(json::Reader& reader, Fingerprint& fingerprint) {
  for (const Part part : every<Part>()) {
    std::string text;
    reader.optional(name_of(part), text);
    fingerprint[part] = parse_digest(text);
  }
}

template <class A>
void fields(A& a, WorkCounts& work) {
  each_field(a, work, json::Range::non_negative);
}

template <class A>
void fields(A& a, Times& times) {
  a.optional("gpu_us", times[Metric::gpu], json::Range::positive);
  // Beside kernels, a call may copy nothing.
  a.optional("transfer_us", times[Metric::transfer],
             times[Metric::gpu].empty() ? json::Range::positive : json::Range::non_negative);
  a.optional("wall_us", times[Metric::wall], json::Range::positive);
  a.expect(!times[main_metric(times)].empty(), "has no times in gpu_us, transfer_us or wall_us");
}

template <class A>
void fields(A& a, Kernel& value) {
  a.required("name", value.name);
  a.required("launches", value.launches);
  a.required("time_us", value.time_us);
  a.optional("grid", value.grid);
  a.optional("block", value.block);
  a.optional("registers", value.registers);
  a.optional("shared_bytes", value.shared_bytes);
  a.optional("local_bytes", value.local_bytes);
  a.optional("fingerprint", value.fingerprint);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, Sweep& value) {
  a.optional("parameter", value.parameter);
  a.optional("type", value.type);
}

template <class A>
void fields(A& a, Setup& value) {
  a.required("timer", value.timer);
  a.expect(!value.timer.empty(), "is empty", "timer");
  a.optional("cache", value.cache);
  a.optional("sustained", value.sustained);
  a.optional("bytes", value.bytes);
  a.optional("flops", value.flops);
  a.optional("build_type", value.build_type);
  a.optional("sm_count", value.sm_count);
  a.optional("statistic", value.statistic);
  a.optional("sweep", value.sweep);
}

template <class A>
void fields(A& a, Software& value) {
  a.optional("driver", value.driver);
  a.optional("toolkit", value.toolkit);
  a.optional("cupti", value.cupti);
}

template <class A>
void fields(A& a, DeviceFacts& value) {
  a.optional("name", value.name);
  a.optional("uuid", value.uuid);
  a.optional("peak_gb_per_s", value.peak_gb_per_s);
  a.optional("nominal_mhz", value.nominal_mhz);
  a.optional("power_limit_w", value.power_limit_w);
  a.optional("other_processes", value.other_processes);
  a.optional("display", value.display);
  a.optional("mps", value.mps);
}

template <class A>
void fields(A& a, AtMost& value) {
  a.required("ratio", value.ratio, json::Range::positive);
  a.required("case", value.other);
  a.required("time_us", value.other_us, json::Range::positive);
}

template <class A>
void fields(A& a, TestLimits& value) {
  a.optional("tolerance_percent", value.tolerance_percent);
  a.optional("wall_tolerance_percent", value.wall_tolerance_percent);
  a.optional("budget_us", value.budget_us, json::Range::positive);
  a.optional("at_most", value.at_most);
  a.optional("max_launches", value.max_launches);
  a.optional("no_allocations", value.no_allocations);
  a.optional("no_synchronization", value.no_synchronization);
  a.optional("max_memory_bytes", value.max_memory_bytes);
  a.optional("first_call", value.first_call);
  a.optional("counter_tolerance_percent", value.counter_tolerance_percent);
}

template <class A>
void fields(A& a, Measurement& value) {
  a.required("case", value.name);
  a.optional("device", value.device);
  for (const Status status : {Status::skipped, Status::unavailable, Status::error}) {
    std::optional<std::string> reason;
    if (value.status == status) reason = value.reason.empty() ? "no reason given" : value.reason;
    a.optional(name_of(status), reason);
    if (reason && value.status != status) {
      value.status = status;
      value.reason = reason->empty() ? "no reason given" : *reason;
    }
  }
  if (value.status != Status::measured) return a.optional("sweep", value.setup.sweep);

  a.expect(!value.name.empty(), "is empty", "case");
  a.expect(!value.device.name.empty(), "lacks the device's \"name\"", "device");
  fields(a, value.setup);
  a.optional("timer_note", value.timer_note);
  a.optional("unoptimized", value.unoptimized);
  a.optional("limits", value.limits);
  fields(a, value.samples_us);
  a.optional("warmup_us", value.warmup_us);
  a.optional("unsteady", value.unsteady);
  a.optional("invalid_samples", value.invalid_samples);
  a.optional("tick_us", value.tick_us);
  each_field(a, value.counts, json::Range::non_negative);
  a.optional("gauges", value.gauges);
  a.optional("traits", value.traits);

  a.optional("kernels", value.kernels);
  a.optional("fingerprint", value.fingerprint);
  a.optional("work", value.work);
  a.optional("counts_work", value.counts_work);
  a.optional("work_note", value.work_note);
  a.optional("sm_mhz", value.sm_mhz, json::Range::positive);
  a.optional("best_sm_mhz", value.best_sm_mhz, json::Range::positive);
  a.optional("longest_pause_us", value.longest_pause_us);
  a.optional("paused_percent", value.paused_percent);
  a.optional("cpu_wait_percent", value.cpu_wait_percent);
  a.optional("throttle", value.throttle);
  a.optional("canaries_us", value.canaries_us);
  fields(a, value.software);
}

template <class A>
void fields(A& a, Origin& value) {
  a.optional("date", value.date);
  a.optional("commit", value.commit);
  fields(a, value.software);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, Level& level) {
  each_field(a, level, json::Range::any);  // Tracing can make an overhead negative.
}

template <class A>
void fields(A& a, Limits& value) {
  each_field(a, value.levels, json::Range::any);
  each_field(a, value.counts, json::Range::non_negative);
  a.optional("gauges", value.gauges);
}

/// A reference's `canaries_us` object.
struct ReferenceCanaries {
  Reference& reference;
};

template <class A>
void fields(A& a, ReferenceCanaries& value) {
  each_field(a, value.reference.canaries_us, json::Range::positive);
  a.rest(value.reference.extra_canaries);
}

template <class A>
void fields(A& a, Reference& value) {
  fields(a, value.medians_us);
  each_field(a, value.counts, json::Range::non_negative);
  a.optional("gauges", value.gauges);
  a.optional("traits", value.traits);
  a.optional("origin", value.origin);
  a.optional("sm_mhz", value.sm_mhz, json::Range::positive);
  a.optional("power_limit_w", value.power_limit_w);
  a.optional("throttle", value.throttle);
  a.optional("ceiling", value.ceiling);
  a.optional("kind_factor", value.kind_factor, json::Range::positive);
  ReferenceCanaries canaries{value};
  a.optional("canaries_us", canaries);
  a.optional("fingerprint", value.fingerprint);
  a.optional("work", value.work);
  a.optional("same_code", value.same_code);
  a.optional("kernels", value.kernels);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, Acceptance& value) {
  a.required("reason", value.reason);
  a.optional("date", value.date);
  a.optional("commit", value.commit);
  a.optional("from_us", value.from_us, json::Range::positive);
  a.optional("to_us", value.to_us, json::Range::positive);
  a.optional("to_transfer_us", value.to_transfer_us);
  a.optional("to_wall_us", value.to_wall_us);
  a.optional("limits", value.limits);
  a.optional("canaries_us", value.canaries_us);
  a.optional("one_kind", value.one_kind);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, Removal& value) {
  a.required("case", value.name);
  a.optional("former_names", value.former_names);
  a.optional("generation", value.generation);
  fields(a, value.acceptance);  // Last, since it takes the unknown keys.
}

template <class A>
void fields(A& a, Usage& value) {
  a.required("registers", value.registers);
  a.required("stack_bytes", value.stack_bytes);
  a.required("local_bytes", value.local_bytes);
  a.required("shared_bytes", value.shared_bytes);
  a.optional("block", value.block, json::Range::positive);
}

template <class A>
void fields(A& a, UsageAcceptance& value) {
  a.required("reason", value.reason);
  a.optional("date", value.date);
  a.optional("commit", value.commit);
  fields(a, value.usage);
}

template <class A>
void fields(A& a, UsageEntry& value) {
  fields(a, value.usage);
  a.optional("earlier", value.earlier);
  a.optional("since", value.since);
  a.optional("first_name", value.first_name);
  a.optional("accepted", value.accepted);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, UsageTable& value) {
  a.optional("build_type", value.build_type);
  a.optional("toolkit", value.toolkit);
  a.optional("unoptimized", value.unoptimized);
  a.optional("former_names", value.former_names);
  a.optional("kernels", value.kernels);
  a.optional("ptx_only", value.ptx_only);
  a.rest(value.extra);
}

/// The first line of an entry. Its references follow, a line each.
template <class A>
void fields(A& a, Entry& value) {
  fields(a, value.setup);
  a.optional("former_names", value.former_names);
  a.optional("generation", value.generation);
  a.optional("accepted", value.accepted);
}

}  // namespace paceline
