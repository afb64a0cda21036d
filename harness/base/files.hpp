#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace paceline {

using Path = std::filesystem::path;

namespace os {

/// The largest file that Paceline reads.
constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;

/// The whole file. Throws if it is unreadable or over `kMaxFileBytes`.
std::string read_file(const Path& path);

/// At most the last `bytes` of a file; nothing if it is unreadable.
std::string read_tail(const Path& path, std::size_t bytes);

/// Whether a write must survive a power cut. Results can be measured again; baselines cannot.
/// A synced write needs a lock that covers its folder.
enum class Durability { cached, synced };

/// Replaces the file in one step, and makes its folder. A failure leaves the old content.
void write_file(const Path& path, std::string_view content,
                Durability durability = Durability::cached);

void append_file(const Path& path, std::string_view content);

void make_folder(const Path& folder);

/// Removes a file, or a folder with its content, if it is there.
void remove(const Path& path);

/// Whether anything is at `path`. Throws where that cannot be known, as behind a locked folder.
bool exists(const Path& path);

/// What a folder holds, sorted, without hidden names. An absent folder holds nothing.
std::vector<Path> list_folder(const Path& folder);

/// An exclusive lock between processes. It ends with the object, or with the process.
class Lock {
 public:
  /// Locks an existing folder, or a file that it makes. Calls `on_wait` if it has to wait.
  explicit Lock(const Path& path, const std::function<void()>& on_wait = {});

 private:
  Descriptor descriptor_;
};

/// A new private folder that goes, with its content, when the object does.
class TemporaryFolder {
 public:
  /// An empty `parent` means the system's folder for temporary files.
  explicit TemporaryFolder(const Path& parent = {});
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace os
}  // namespace paceline
