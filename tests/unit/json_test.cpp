#include "builders.hpp"

namespace paceline {
namespace {

std::string baseline_with(const std::string& times) {
  return "{\"format\": 1,\n\"cases\": {\"a\": {\"timer\": \"cupti\", \"references\": "
         "[\n{\"gpu_us\": [1,\n" +
         times + "\n]}]}}}\n";
}

TEST(BaselineFile, EachFaultIsNamedWithItsLine) {
  const std::vector<std::pair<std::string, const char*>> faults{
      {"", "b.json:1: the file is empty"},
      {baseline_with("2").substr(0, 80), "b.json:4: not valid JSON: the text is cut off"},
      {baseline_with("0"), "b.json:4: \"gpu_us\" must be above zero"},
      {baseline_with("-2.5"), "b.json:4: \"gpu_us\" must be above zero"},
      {baseline_with("\"2\""), "b.json:4: \"gpu_us\" must be a number"},
      {baseline_with("NaN"), "b.json:4: a number is NaN"},
      {baseline_with("1e999"), "b.json:4: not valid JSON: number overflow"},
      {baseline_with("<<<<<<< HEAD\n2\n=======\n3\n>>>>>>> other"),
       "b.json:4: unresolved merge conflict"},
      {baseline_with("2], \"gpu_us\": [3"), "b.json:4: the key \"gpu_us\" appears twice"},
      {baseline_with(std::string(100, '[')), "b.json:4: nested deeper than the limit of 64"},
      {baseline_with("2") + std::string(1, '\0') + "rest", "zero byte"},
      {R"({"format": 3, "cases": 5})", "a newer one wrote the file"},
      {R"({"cases": {}})", "lacks \"format\""},
      {"[]", "must be an object"}};
  for (const auto& fault : faults)
    EXPECT_HAS(error_of([&] { parse_baseline(fault.first, "b.json"); }), fault.second);
}

TEST(Json, ARepeatedKeyMayKeepItsFirstValue) {
  const auto read = [](std::string_view text) {
    return json::Document(text, {"f", ""}, json::Repeats::first_kept).root().dump();
  };
  EXPECT_EQ(read(R"({"a": [1], "a": 2, "b": {"c": 3, "c": null}})"), R"({"a":[1],"b":{"c":3}})");
  EXPECT_HAS(error_of([&] { read(R"({"a": 1, "a": [2]})"); }), "the key \"a\" appears twice");
}

TEST(Protocol, ABadLineIsAnErrorOfItsOwnCase) {
  const std::string start = R"({"case": "a", "device": {"name": "g"}, "timer": "t")";
  for (const auto& [rest, cause] : {std::pair{", \"gpu_us\": [1, -0.5]}", "above zero"},
                                    {", \"gpu_us\": []}", "has no times"},
                                    {", \"gpu_us\": [null]}", "must be a number"},
                                    {", \"wall_us\": 3}", "must be a list"}}) {
    const Measurement line = parse_lines("\n" + start + rest, "out").lines.at(0);
    EXPECT_EQ(line.status, Status::error);
    EXPECT_EQ(line.name, "a");
    EXPECT_HAS(line.reason, "out:2: ");
    EXPECT_HAS(line.reason, cause);
  }
}

TEST(Protocol, UnknownKeysAreIgnoredAndAnErrorOutranksTimes) {
  const std::string line =
      R"({"case": "a", "device": {"name": "g", "x": 1}, "timer": "t", "wall_us": [2], "y": {})";
  EXPECT_EQ(main_time_us(parse_lines(line + "}", "out").lines.at(0)), 2);
  EXPECT_EQ(parse_lines(line + R"(, "error": "wrong"})", "out").lines.at(0).reason, "wrong");
}

}  // namespace
}  // namespace paceline
