#include "import/code_files.hpp"

#include <elf.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::string_view kZipMagic = "PK\3\4";
constexpr std::string_view kArchiveMagic = "!<arch>\n";
constexpr std::string_view kThinArchiveMagic = "!<thin>\n";
constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";

bool has_magic(const Path& file, std::string_view magic) {
  return starts_with(os::MappedFile(file).bytes(), magic);
}

/// Links are left out: `libk.so` and `libk.so.1` are one library.
void add_binaries(const Path& folder, std::vector<Path>& files) {
  for (const Path& each : os::list_folder(folder, os::Hidden::listed)) {
    const std::filesystem::file_status status = std::filesystem::symlink_status(each);
    if (std::filesystem::is_directory(status)) add_binaries(each, files);
    if (std::filesystem::is_regular_file(status) &&
        (has_magic(each, ELFMAG) || has_magic(each, kArchiveMagic) ||
         has_magic(each, kFatbinMagic)))
      files.push_back(each);
  }
}

void unpack(const Path& wheel, const Path& folder) {
  if (os::output_of({"python3", "-I", "-m", "zipfile", "-e", wheel, folder})) return;
  throw Error(wheel.string() +
              ": python3 could not unpack it. Check that it is whole, and that python3 is on the "
              "PATH.");
}

/// cuobjdump does not follow a thin archive to its members.
Path with_its_members(const Path& thin, const Path& folder) {
  Path whole = folder / thin.filename();
  const std::optional<std::string> members = os::output_of({"ar", "t", thin});
  std::vector<std::string> command{"ar", "qcS", whole};
  if (members) {
    for (const std::string_view member : split_lines(*members)) command.emplace_back(member);
  }
  if (members && os::output_of(command)) return whole;
  throw Error(thin.string() +
              ": is a thin archive, and ar could not read its members. Build it again, with ar on "
              "the PATH.");
}

}  // namespace

std::vector<Path> code_files(const Path& input, const Path& scratch) {
  if (!os::exists(input)) throw Error(input.string() + ": is not built. Build it first.");
  const Path absolute = std::filesystem::absolute(input);
  std::vector<Path> files;
  if (std::filesystem::is_directory(input)) {
    add_binaries(input, files);
  } else if (has_magic(input, kZipMagic)) {
    unpack(absolute, scratch);
    add_binaries(scratch, files);
  } else {
    files = {has_magic(input, kThinArchiveMagic) ? with_its_members(absolute, scratch) : input};
  }
  return files;
}

}  // namespace paceline
