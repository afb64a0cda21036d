# shellcheck shell=bash
# Collects the Debian packages that are missing, then installs them at once.

needed=()

# need_program PACKAGE PROGRAM
need_program() {
  command -v "$2" >/dev/null || needed+=("$1")
}

# need_header PACKAGE HEADER
need_header() {
  echo "#if !__has_include(<$2>)"$'\n#error\n#endif' | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1 || needed+=("$1")
}

install_needed() {
  [[ ${#needed[@]} -gt 0 ]] || return 0
  local as_root=()
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  if command -v apt-get >/dev/null && { [[ $EUID -eq 0 ]] || command -v sudo >/dev/null; }; then
    echo "Installing ${needed[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${needed[@]}" >/dev/null
  else
    echo "Missing, by their Debian names: ${needed[*]}. CMake fetches the libraries; install the programs yourself." >&2
  fi
  needed=()
}
