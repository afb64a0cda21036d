#include "import/test_sources.hpp"

#include <gtest/gtest.h>

#include <random>

namespace paceline {
namespace {

constexpr const char* kTestsOfOps = R"(
#include "helpers.hpp"
#define LIB_MODE 1
namespace {
constexpr int kCount = 1'000;
template <class T = int> struct Fill { void operator()(T n) const; };
template <class T> void Fill<T>::operator()(T n) const { lib::fill(n, 'a'); }
__global__ void __launch_bounds__(64) touch() { /* } */ }
class Ops final : public testing::Test { void SetUp() override; };
void Ops::SetUp() { lib::open(2); }
void only_other() { lib::other(3); }
auto* const environment = testing::AddGlobalTestEnvironment(new Warm(4));
}
TEST_F(Ops, Own) { Fill<>()(kCount); touch<<<1, 64>>>(); shared(); }
TEST_F(Ops, Other) { only_other(); unshared(); }
int main() { lib::start(7); }
// END
)";
constexpr const char* kHelpersOfOps = R"(
#pragma once
inline void shared() { lib::shared(5); }
inline void spare() {}
inline void unshared() { lib::unshared(6); }
)";

/// The digest of `Ops.Own` after an edit.
std::string own_digest(const std::string& from = {}, const std::string& to = {}) {
  const os::TemporaryFolder folder;
  const std::map<Path, std::string> files{
      {"tests/ops.cu", kTestsOfOps},
      {"tests/helpers.hpp", kHelpersOfOps},
      {"tests/more.hpp", "#ifndef MORE\n#define MORE\nvoid more();\n#endif\n"}};
  std::vector<Path> paths;
  bool is_edited = from.empty();
  for (auto [path, text] : files) {
    if (const std::size_t at = text.find(from); !is_edited && at != std::string::npos) {
      text.replace(at, from.size(), to);
      is_edited = true;
    }
    os::write_file(folder.path() / path, text);
    paths.push_back(path);
  }
  EXPECT_TRUE(is_edited) << from;
  Binaries binaries;
  return TestSources(folder.path(), paths).digest("Ops.Own", {"stripped"}, binaries);
}

TEST(TestSources, HoldAllThatATestMayUse) {
  for (const char* part : {"LIB_MODE 1", "'000", "lib::fill(n", "(64", "lib::open(2", "Warm(4",
                           "lib::start(7", "lib::shared(5", "<<<1"})
    EXPECT_NE(own_digest(part, part + std::string("0")), own_digest()) << part;
}

TEST(TestSources, LeaveOutWhatOnlyOtherTestsUse) {
  for (const char* part : {"lib::other(3", "lib::unshared(6", "{ only_other(); unshared("})
    EXPECT_EQ(own_digest(part, part + std::string("0")), own_digest()) << part;
}

TEST(TestSources, ANewTestWithNewHelpersExcusesNoOther) {
  EXPECT_EQ(own_digest("// END", R"(
#include "more.hpp"
#define TWICE(call) call; \
  call
namespace helpers {
const int kSizes[] = {1, 2};
using Size = int;
struct Add : Base { Size n; };
static void add(Add) { TWICE(more()); }
}
TEST(Ops, New) { helpers::add({kSizes[0]}); spare(); })"),
            own_digest());
}

TEST(TestSources, AnyTextIsRead) {
  std::mt19937 random(1);
  const std::string code = kTestsOfOps;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = code.substr(random() % code.size(), random() % code.size());
    for (int i = 0; i < 5 && !text.empty(); ++i)
      text[random() % text.size()] = "\"'\\#({}/*"[random() % 9];
    for (const Declaration& each : declarations_of(text)) ASSERT_NE(each.digest, 0U) << text;
  }
}

}  // namespace
}  // namespace paceline
