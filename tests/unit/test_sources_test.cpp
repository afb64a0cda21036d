#include "import/test_sources.hpp"

#include <gtest/gtest.h>

#include <random>

namespace paceline {
namespace {

constexpr const char* kTestsOfOps = R"(
#define LIB_MODE 1
#include "helpers.hpp"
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

std::string digest_among(const std::string& own, const std::string& other, const char* words) {
  const os::TemporaryFolder folder;
  os::write_file(folder.path() / "tests/own.cu", own);
  os::write_file(folder.path() / "tests/other.cu", other);
  Binaries binaries;
  return TestSources(folder.path(), {"tests/own.cu", "tests/other.cu"})
      .digest(words, {"stripped"}, binaries);
}

constexpr const char* kTestOfN = "\nTEST(S, A) { run(N); }\n";
constexpr const char* kEntryOfN = "S.A\nprogram\n--gtest_filter=S.A";

TEST(TestSources, FollowEachFormOfDeclaration) {
  for (std::string code :
       {"enum Sizes { M, N = 7 };", "constexpr int M = 4, N = 7;",
        "typedef struct N_ { int n = 7; } N;", "struct ALIGN(16) N { int n[7]; };",
        "void BOUNDS(256) N() { f(7); }", "auto N() -> int { return 7; }",
        "void (*N)(int) = &f<7>;", "static Guard guard(7);",
        "struct N { N(); }; N::N() : a{1}, b{2} { f(7); }",
        "template <class T> requires (sizeof(T) > 1) void N() { f(7); }",
        "INSTANTIATE_TEST_SUITE_P(, S, Values(7));", "INSTANTIATE_SIZES(S, 7);",
        "TYPED_TEST_SUITE(S, Types<C<7>>);", "#if V > 7\nint N;\n#endif"}) {
    const std::string before = digest_among(code + kTestOfN, "", kEntryOfN);
    code[code.find('7')] = '8';
    EXPECT_NE(digest_among(code + kTestOfN, "", kEntryOfN), before) << code;
  }
  const auto with = [](const char* own, const std::string& body) {
    return digest_among(own + std::string(kTestOfN), "TEST(B, B) {} void N() {" + body, kEntryOfN);
  };
  EXPECT_NE(with("void N();", "f(); }"), with("void N();", "}"));
  EXPECT_EQ(with("void N() {}", "f(); }"), with("void N() {}", "}"));
}

TEST(TestSources, NoFormOfNewTestExcusesAnother) {
  const std::string own = "#define SUITE S\nstruct S { void SetUp(); };\nTEST_F(SUITE, A) {}\n";
  for (const char* more :
       {"TEST_F(SUITE, B) {}", "TYPED_TEST_SUITE(U, Types);", "#ifdef HALF\nTEST(U, B) {}\n#endif",
        "#define BLOCK 256", "constexpr int k = 4 * sizeof(int);", "const auto k = make(3);",
        "static_assert(true);", "[[maybe_unused]] void other() {}", "void U::SetUp() {}"})
    EXPECT_EQ(digest_among(own + more, "", kEntryOfN), digest_among(own, "", kEntryOfN)) << more;
}

TEST(TestSources, OnlyAWholeArgumentSelectsATitle) {
  const std::string own = R"(TEST_CASE("sort, large") {})";
  const auto is_changed = [&](const char* words) {
    return digest_among(own + R"(TEST_CASE("sort") {})", "", words) != digest_among(own, "", words);
  };
  EXPECT_FALSE(is_changed("sort, large\nprogram\nsort\\, large"));
  EXPECT_TRUE(is_changed("sort, large\nprogram"));
}

TEST(TestSources, AnyTextIsRead) {
  std::mt19937 random(1);
  const std::string code = kTestsOfOps;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = code.substr(random() % code.size(), random() % code.size());
    for (int i = 0; i < 5 && !text.empty(); ++i)
      text[random() % text.size()] = "\"'\\#({}/*"[random() % 9];
    for (const TestDeclaration& each : declarations_of(text)) ASSERT_NE(each.digest, 0U) << text;
  }
}

}  // namespace
}  // namespace paceline
