#pragma once

// A leak is a level that keeps rising. One that stops rising is a cache, or a pool that has filled.

#include <functional>
#include <optional>

#include "measure/ledger.hpp"
#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

/// Half the smallest block that malloc gives.
constexpr double kLeastHeapLeakBytes = 16;

/// The gauge for what each call leaves behind.
const char* leak_gauge(Resource resource);

bool leaks_handles(const Readings& gauges);

/// How much of a resource is held: so many `units`, each of which counts as `size`.
struct Holding {
  double units = 0;
  double size = 1;
};

/// Nothing, for a resource that cannot be seen.
using Holdings = Per<Resource, std::optional<Holding>>;

/// A ledger for each resource that the driver's calls show.
class Ledgers {
 public:
  Ledgers();

  void add(const std::vector<MemoryEvent>& of_call);
  void add_reset(const std::vector<MemoryEvent>& events);

  const Ledger& of(Resource resource) const {
    return ledgers_.at(static_cast<std::size_t>(resource));
  }

  /// `others`, with what the ledgers hold.
  Holdings holdings(Holdings others = {}) const;

 private:
  std::vector<Ledger> ledgers_;
};

/// The host's heap, and the pool of a Python framework.
Holdings holdings_of_host(bool with_pool);

/// Calls a body so many times more, and says what is held then.
using CallMore = std::function<Holdings(std::size_t samples)>;

/// Takes a first sign of a leak from the calls that are made anyway, and then looks longer.
class LeakSearch {
 public:
  void note(const Holdings& before, const Holdings& after, double calls);

  /// Gives each resource that `held` shows its gauge, with no leak.
  static void declare(const Holdings& held, Readings& gauges);

  bool has_sign() const { return bytes_per_call_ > 0; }

  struct Samples {
    std::size_t made;   ///< So far.
    std::size_t calls;  ///< In each.
    double time_us;
  };

  /// Sets the gauge of each resource that keeps rising. Returns whether none does, though one rose
  /// by enough to slow the samples: a cache has then filled.
  bool finish(const CallMore& call_more, const std::function<double()>& now_us,
              const Samples& samples, Measurement& out) const;

 private:
  double bytes_per_call_ = 0;
  bool has_grown_much_ = false;
};

/// Runs `sample`, and once more if that says that a cache filled meanwhile. Calls that fill one
/// allocate, and touch fresh pages, which no later call does.
void sample_when_filled(const detail::Options& options, Measurement& out,
                        const std::function<bool(const detail::Options&)>& sample);

}  // namespace paceline
