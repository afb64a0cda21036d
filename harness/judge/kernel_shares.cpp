#include "judge/kernel_shares.hpp"

#include <algorithm>

#include "model/kernel_name.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

using Shares = std::vector<Share>;

bool has_same_code(const Kernel& a, const Kernel& b) {
  const Fingerprint& x = a.fingerprint;
  const Fingerprint& y = b.fingerprint;
  const auto may_be_same = [&](Part part) {
    return x[part] == y[part] || x[part] == 0 || y[part] == 0;
  };
  return x[Part::code] != 0 && x[Part::code] == y[Part::code] && may_be_same(Part::shape) &&
         may_be_same(Part::arguments);
}

bool is_whole(const Share& share) { return share.usual_us > 0 && share.now_us > 0; }

/// `more` is no longer than any that `sum` has.
void add_to(Share& sum, const Share& more) {
  if (sum.now_us == 0 && more.now_us > 0) sum.key = more.key;
  if (more.known_us > 0) sum.gone.push_back(more.key);
  sum.known_us += more.known_us;
  sum.usual_us += more.usual_us;
  sum.now_us += more.now_us;
  sum.launches += more.launches;
}

Shares by_name(const Measurement& process, const Reference& reference, const Limits& limits) {
  std::map<std::string, Share> by_key;
  std::map<std::string, const Kernel*> before;
  for (const auto& [key, level] : limits) {
    if (kernel_of(key)) by_key[key] = {key, level.front(), level.front()};
  }
  for (const Kernel& kernel : reference.kernels) {
    const std::string key = kernel_key(kernel.name);
    Share& share = by_key.try_emplace(key, Share{key, 0, kernel.time_us}).first->second;
    share.usual_us = std::min(share.usual_us, kernel.time_us);
    before[key] = &kernel;
  }
  for (const KernelTime& each : kernel_times(process)) {
    Share& share = by_key.try_emplace(each.key, Share{each.key}).first->second;
    share.now_us = each.kernel.time_us;
    share.launches = each.kernel.launches;
    share.is_alone = each.is_alone;
    share.is_same_code =
        before.count(each.key) > 0 && has_same_code(*before[each.key], each.kernel);
  }
  Shares shares;
  shares.reserve(by_key.size());
  for (auto& each : by_key) shares.push_back(std::move(each.second));
  return shares;
}

/// Takes from kernels that came or went what makes whole shares.
void join_pool(Shares& pool, Shares& whole) {
  std::stable_sort(pool.begin(), pool.end(), [](const Share& a, const Share& b) {
    return a.now_us + a.usual_us > b.now_us + b.usual_us;
  });
  const Tolerance& band = gauge_of(kKernelTime).tolerance;
  for (Share& went : pool) {
    const auto agrees = [&](const Share& each) {
      return each.now_us > 0 && each.now_us <= upper_limit(went.usual_us, band) &&
             went.usual_us <= upper_limit(each.now_us, band);
    };
    const auto came = std::find_if(pool.begin(), pool.end(), agrees);
    if (went.usual_us == 0 || came == pool.end()) continue;
    Share& pair = whole.emplace_back(std::exchange(*came, {}));
    add_to(pair, std::exchange(went, {}));
  }
  Share sum;
  for (const Share& each : pool) {
    if (each.is_alone) add_to(sum, each);
  }
  if (!is_whole(sum)) return;
  whole.push_back(std::move(sum));
  pool.clear();
}

}  // namespace

std::vector<Share> shares_of(const Measurement& process, const Reference& reference,
                             const Limits& limits) {
  Shares whole;
  std::map<std::string, Shares> by_template;
  for (Share& each : by_name(process, reference, limits))
    (is_whole(each) ? whole : by_template[kernel_template(*kernel_of(each.key))]).push_back(each);
  Shares rest;
  for (auto& [name, pool] : by_template) {
    join_pool(pool, whole);
    rest.insert(rest.end(), pool.begin(), pool.end());
  }
  join_pool(rest, whole);
  whole.insert(whole.end(), rest.begin(), rest.end());
  return whole;
}

}  // namespace paceline
