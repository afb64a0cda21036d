#pragma once

// The JSON of measurements, and of the parts that files share. docs/reference.md describes the same
// keys for users.

#include "base/json/archive.hpp"
#include "model/baseline.hpp"
#include "model/measurement.hpp"
#include "model/symbol.hpp"
#include "model/usage.hpp"

namespace paceline {

/// Refuses a document whose "format" is not one that this version reads.
inline void check_format(const json::Node& format, int newest = kFormat) {
  const double number = format.number();
  if (number > newest) {
    format.fail("is " + format.dump() + ", but this Paceline reads format " +
                std::to_string(newest) + ": a newer one wrote the file. Upgrade Paceline");
  }
  if (number != 1 && number != newest) format.fail("must be " + std::to_string(newest));
}

template <class A, class Enum, class T>
void each_field(A& a, Per<Enum, T>& values, json::Range range) {
  for (const Enum key : every<Enum>()) a.optional(name_of(key), values[key], range);
}

template <class A, class T>
void fields(A& a, Per<Canary, T>& canaries) {
  each_field(a, canaries, json::Range::positive);
}

/// Gauges as format 1 lays them out: six counts by themselves, and the others under "gauges".
void gauge_fields(json::Reader& reader, Readings& gauges);
void gauge_fields(json::Writer& writer, Readings& gauges);

/// A reference as format 1 lays it out, which results still do.
void fields(json::Reader& reader, Reference& reference);
void fields(json::Writer& writer, Reference& reference);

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
  a.optional("overlap_us", value.overlap_us);
  a.optional("fingerprint", value.fingerprint);
  a.rest(value.extra);
}

template <class A>
void fields(A& a, Site& value) {
  a.required("gauge", value.gauge);
  a.optional("call", value.call);
  a.optional("function", value.function);
  a.optional("place", value.place);
  a.optional("entry", value.entry);
  a.required("count", value.count);
}

template <class A>
void fields(A& a, Traced& value) {
  a.optional("test", value.test);
  a.optional("kernels", value.kernels);
  a.optional("shapes", value.shapes);
  a.optional("software", value.software);
  a.optional("whole", value.is_whole);
  a.optional("block", value.block, json::Range::positive);
  a.optional("repeat", value.is_repeat);
  a.optional("untimed", value.is_untimed);
}

template <class A>
void fields(A& a, Sweep& value) {
  a.optional("parameter", value.parameter);
  a.optional("type", value.type);
  a.optional("state", value.state);
  if constexpr (std::is_same_v<A, json::Reader>) value.type = without_abi_tags(value.type);
}

template <class A>
void fields(A& a, Setup& value) {
  a.optional("timer", value.timer);
  a.optional("cache", value.cache);
  a.optional("sustained", value.sustained);
  a.optional("bytes", value.bytes);
  a.optional("flops", value.flops);
  a.optional("build_type", value.build_type);
  a.optional("sm_count", value.sm_count);
  a.optional("statistic", value.statistic);
  a.optional("sweep", value.sweep);
  a.optional("isolated", value.isolated);
  a.optional("untried", value.untried);
  a.optional("tried", value.tried);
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
  a.optional("ignore", value.ignore);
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
  gauge_fields(a, value.gauges);
  const auto is_gated = [](const auto& each) { return gauge_of(each.first).rule != Rule::hint; };
  a.expect(has_times(value) || std::any_of(value.gauges.begin(), value.gauges.end(), is_gated),
           "has no times in gpu_us, transfer_us or wall_us, and no gauges");
  a.expect(!has_times(value) || !value.setup.timer.empty(), "lacks \"timer\"");
  a.optional("leaks_unproven", value.leaks_unproven);
  a.optional("traits", value.traits);
  a.optional("kernels", value.kernels);
  a.optional("sites", value.sites);
  a.optional("fingerprint", value.fingerprint);
  a.optional("trace", value.traced);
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

/// A reference's `canaries_us` object.
struct ReferenceCanaries {
  Reference& reference;
};

template <class A>
void fields(A& a, ReferenceCanaries& value) {
  each_field(a, value.reference.canaries_us, json::Range::positive);
  a.rest(value.reference.extra_canaries);
}

/// What a reference holds for diagnosis and excuses, and no reviewer reads.
template <class A>
void evidence_fields(A& a, Reference& value) {
  ReferenceCanaries canaries{value};
  a.optional("canaries_us", canaries);
  a.optional("traits", value.traits);
  a.optional("fingerprint", value.fingerprint);
  a.optional("trace", value.traced);
  a.optional("work", value.work);
  a.optional("kernels", value.kernels);
  a.optional("sites", value.sites);
}

/// All of a row but its kind and its numbers.
template <class A>
void row_fields(A& a, LogRow& value) {
  a.optional("reason", value.reason);
  a.optional("proof", value.proof);
  a.optional("date", value.date);
  a.optional("commit", value.commit);
  a.optional("removes", value.removes);
  a.optional("drops", value.drops);
  a.optional("from_us", value.from_us, json::Range::positive);
  a.optional("to_us", value.to_us, json::Range::positive);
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
void fields(A& a, UsageTable& value) {
  a.optional("build_type", value.build_type);
  a.optional("toolkit", value.toolkit);
  a.optional("unoptimized", value.unoptimized);
  a.optional("kernels", value.kernels);
  a.optional("ptx_only", value.ptx_only);
}

}  // namespace paceline
