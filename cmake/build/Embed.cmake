# Writes OUTPUT, a C++ source whose function NAME returns the bytes of INPUT.
file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
string(REGEX MATCH "^(.*)::([^:]+)$" NAME "${NAME}")
file(
  WRITE "${OUTPUT}"
  "#include <string_view>\n"
  "namespace ${CMAKE_MATCH_1} {\n"
  "std::string_view ${CMAKE_MATCH_2}() {\n"
  "  alignas(16) static const unsigned char bytes[] = {${bytes}};\n"
  "  return {reinterpret_cast<const char*>(bytes), sizeof bytes};\n"
  "}\n"
  "}\n"
)
