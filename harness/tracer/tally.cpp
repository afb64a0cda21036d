#include "tracer/tally.hpp"

#include <algorithm>

#include "base/machine.hpp"

namespace paceline::tracer {
namespace {

/// A buffer has the records of some 5,000 calls.
constexpr std::size_t kMostAnswered = std::size_t{1} << 15;
constexpr std::size_t kMostPending = std::size_t{1} << 20;
/// A test's work may still run while so many later tests begin.
constexpr std::size_t kMostOpen = 64;
constexpr const char* kRecordsMissing =
    "CUPTI's records did not arrive: a profiler, such as torch.profiler, took them in this test or "
    "an earlier one. Leave that test out";

bool is_launch(CallKind kind) { return kind == CallKind::launch || kind == CallKind::graph_launch; }

/// The driver makes copies of its own inside a launch, as when it loads the kernel.
bool is_answer(const Record& record, CallKind kind) {
  if (kind == CallKind::graph_launch) return record.is_of_graph;
  if (record.activity.kind == Activity::Kind::kernel) return kind == CallKind::launch;
  const bool is_memset = kind == CallKind::memset || kind == CallKind::blocking_memset;
  return kind != CallKind::launch && is_memset == (record.activity.kind == Activity::Kind::memset);
}

}  // namespace

void Tally::begin(double test) {
  current_ = test;
  const auto [open, is_new] = open_.try_emplace(test);
  if (!is_new) return;
  open->second.test.id = test;
  open->second.test.begin_us = open->second.test.end_us = os::now_us();
  order_.push_back(test);
  log_.next().begun.push_back(test);
}

trace_log::Work* Tally::work_of(const Call& call, const char* gauge, std::size_t name) {
  const auto open = open_.find(call.test);
  if (open == open_.end()) return nullptr;
  const std::size_t key = log_.name(gauge);
  trace_log::Work& work = open->second.work[{call.native, call.python, key, name}];
  std::tie(work.native, work.python, work.gauge, work.call) =
      std::tie(call.native, call.python, key, name);
  return &work;
}

void Tally::add(const Call& call, const char* gauge, double amount) {
  if (trace_log::Work* work = work_of(call, gauge, call.name)) work->amount += amount;
  if (call.test == current_) open_[current_].test.end_us = os::now_us();
}

void Tally::announce(std::uint32_t id, const Call& call) {
  if (pending_.size() > kMostPending) {
    for (auto& [test, open] : open_) give_up(test, open);
  }
  Open& open = open_[call.test];
  open.test.end_us = os::now_us();
  if (pending_.try_emplace(id, Pending{call}).second) ++open.unanswered;
  if (call.is_captured) answer(pending_.find(id));
}

void Tally::answer(std::map<std::uint32_t, Pending>::iterator pending) {
  if (std::exchange(pending->second.is_answered, true)) return;
  if (const auto open = open_.find(pending->second.call.test); open != open_.end())
    --open->second.unanswered;
  answered_.push_back(pending->first);
  if (answered_.size() <= kMostAnswered) return;
  pending_.erase(answered_.front());
  answered_.pop_front();
}

void Tally::confirm(std::uint32_t id, bool has_succeeded, double local_bytes,
                    std::string_view kernel) {
  if (!kernel.empty()) local_bytes_[log_.name(kernel)] = local_bytes;
  const auto pending = pending_.find(id);
  if (pending == pending_.end()) return;
  if (!has_succeeded) return answer(pending);
  if (local_bytes == 0) return;
  trace_log::Work* work = work_of(pending->second.call, kKernelLaunches, log_.name(kernel));
  if (work != nullptr) work->local_bytes = std::max(work->local_bytes, local_bytes);
}

void Tally::add(const Record& record) {
  const Activity& activity = record.activity;
  const auto pending = pending_.find(activity.call);
  if (pending == pending_.end() || !is_answer(record, pending->second.call.facts.kind)) return;
  const Call call = pending->second.call;
  const bool is_first = !pending->second.is_answered;
  answer(pending);
  const auto found = open_.find(call.test);
  if (found == open_.end()) return;
  Open& open = found->second;
  open.has_record = true;
  const auto count = [&](const char* gauge, std::size_t name, double amount = 1) -> auto& {
    trace_log::Work& work = *work_of(call, gauge, name);
    work.amount += amount;
    return work;
  };
  if (activity.stream == call.default_stream) count(kDefaultStream, call.name);
  if (is_first && !is_launch(call.facts.kind) && is_wait(call.facts, &activity))
    count(kWaits, call.name);
  const bool has_ended =
      activity.time.start_ns != 0 && activity.time.end_ns >= activity.time.start_ns;
  open.test.is_untimed = open.test.is_untimed || !has_ended;
  const double time_us =
      has_ended ? static_cast<double>(activity.time.end_ns - activity.time.start_ns) / 1e3 : 0;
  if (activity.kind != Activity::Kind::kernel) {
    count(record.bytes_gauge == nullptr ? kFills : kCopies, call.name).time_us += time_us;
    if (record.bytes_gauge != nullptr)
      count(record.bytes_gauge, call.name, static_cast<double>(activity.bytes));
    return;
  }
  const std::size_t name = log_.name(record.kernel);
  trace_log::Work& work = count(kKernelLaunches, name);
  if (work.grid.empty()) std::tie(work.grid, work.block) = std::tie(record.grid, record.block);
  work.time_us += time_us;
  work.shapes += static_cast<std::uint32_t>(activity.shape);
  if (record.is_of_graph) work.local_bytes = local_bytes_[name];
}

void Tally::add(const MemoryEvent& event) {
  Open& open = open_[current_];
  if (!event.is_free) {
    if (open.blocks.emplace(event.address, event.bytes).second)
      open.held_bytes += static_cast<double>(event.bytes);
    open.test.peak_bytes = std::max(open.test.peak_bytes, open.held_bytes);
    return;
  }
  for (auto block = open.blocks.lower_bound(event.address);
       block != open.blocks.end() && block->first - event.address < event.bytes;
       block = open.blocks.erase(block))
    open.held_bytes -= static_cast<double>(block->second);
}

void Tally::spoil(const std::string& why) {
  for (auto& each : open_) each.second.test.fault = why;
}

// A copy of nothing, or within the host, has no record, and nor has an empty graph.
void Tally::give_up(double test, Open& open) {
  for (auto each = pending_.begin(); open.unanswered > 0 && each != pending_.end();) {
    const Pending& pending = each->second;
    if (pending.is_answered || pending.call.test != test) {
      ++each;
      continue;
    }
    is_blind_ = is_blind_ || pending.call.facts.kind == CallKind::launch;
    if (is_blind_ || !open.has_record) open.test.fault = kRecordsMissing;
    --open.unanswered;
    each = pending_.erase(each);
  }
}

void Tally::finish(bool has_ended) {
  std::deque<double> left;
  for (; !order_.empty(); order_.pop_front()) {
    const double test = order_.front();
    Open& open = open_[test];
    if (!has_ended && (test == current_ || (open.unanswered > 0 && order_.size() <= kMostOpen))) {
      left.push_back(test);
      continue;
    }
    give_up(test, open);
    for (auto& each : open.work) {
      if (each.second.amount > 0) open.test.work.push_back(std::move(each.second));
    }
    log_.next().done.push_back(std::move(open.test));
    open_.erase(test);
  }
  order_ = std::move(left);
}

}  // namespace paceline::tracer
