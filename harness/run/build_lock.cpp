#include "run/build_lock.hpp"

#include "base/process_tree.hpp"
#include "run/build_tree.hpp"
#include "run/countdown.hpp"

namespace paceline {
namespace {

/// Nothing if this process is a part of the run that has the build, and would wait for itself.
std::optional<os::Lock> lock_build(const Path& build, pid_t owner) {
  const Path folder = reports_folder(build);
  const Path owner_file = folder / ".owner";
  constexpr std::size_t kLongestIdentity = 64;
  if (!os::exists(folder) || os::is_ancestor(os::read_tail(owner_file, kLongestIdentity)))
    return std::nullopt;
  os::Lock lock(folder / ".lock", [&] {
    tell("Waiting for another Paceline run to finish with " + build.string() + ".");
  });
  os::write_file(owner_file, os::identity_of(owner));
  return lock;
}

}  // namespace

os::Lock reserve_build(const Path& build) {
  return lock_build(build, ::getpid()).value_or(os::Lock());
}

void reserve_build_for_ctest(const Path& build) {
  if (const std::optional<os::Lock> lock = lock_build(build, ::getppid()))
    os::hold_locks_for_parent();
}

}  // namespace paceline
