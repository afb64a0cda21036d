#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace paceline {

/// A failure for the user to read. Its text says what, where, and what to do next.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The operating system's words for an `errno` value.
inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace paceline
