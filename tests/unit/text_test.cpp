#include <sys/mman.h>

#include "baseline/names.hpp"
#include "builders.hpp"
#include "measure/cuda/nvml.hpp"
#include "paceline/detail/run.hpp"
#include "report/escape.hpp"

namespace paceline {
namespace {

TEST(Names, EachModelOfCardHasItsOwnFolder) {
  EXPECT_EQ(device_key("NVIDIA H100 80GB HBM3", ""), "nvidia-h100-80gb-hbm3");
  EXPECT_EQ(device_key("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "cuda12"),
            "nvidia-a100-sxm4-40gb-mig-1g-5gb+cuda12");
  EXPECT_EQ(device_key("../../etc/$(x)", ""), "etc-x");
}

TEST(PrintedValue, KeepsWhatEveryProcessPrintsAlike) {
  for (const auto& [printed, kept] : std::vector<std::pair<std::string, std::string>>{
           {"(1024, 0xff)", "(1024, 0xff)"},
           {"0x55d0c0de1234", ""},
           {"0x55d0c0de1234 pointing to \"relu\"", "\"relu\""},
           {"(3, 8-byte object <01-00 00-00 FF-7F 00-00>)", "(3, ?)"},
           {"{ 4-byte object <01-00>, 0x7ffd12345678 }", ""},
           {"8-byte object <01", ""},
           {R"(("/home/ci/data/a.mtx", 2))", R"(("?/a.mtx", 2))"},
           {"PosixPath('/home/ci/a.mtx')", "PosixPath('?/a.mtx')"},
           {R"(("data/a.mtx", "/", '/', "a/b"))", R"(("data/a.mtx", "/", '/', "a/b"))"},
           {"two\nlines", "two lines"}}) {
    EXPECT_EQ(detail::stable_value(printed), kept);
  }
}

TEST(PrintedValue, ALongOneIsCutAndStillToldFromOthers) {
  const std::string start(500, 'x');
  EXPECT_LT(detail::stable_value(start + "1").size(), 100U);
  EXPECT_NE(detail::stable_value(start + "1"), detail::stable_value(start + "2"));
}

#ifdef TEST_CUBIN
TEST(Names, AMigInstanceHasNvmlsPrefix) {
  const std::string bytes = "0123456789abcde\xff";
  EXPECT_EQ(cuda::spell_uuid("NVIDIA H200", bytes), "GPU-30313233-3435-3637-3839-6162636465ff");
  EXPECT_EQ(cuda::spell_uuid("NVIDIA H200 MIG 1g.18gb", bytes).substr(0, 12), "MIG-30313233");
}
#endif

TEST(Names, WhatCouldLeaveTheFolderIsRefused) {
  for (const std::string name : {"../x", "a/b", "..", "", "a\nb"})
    EXPECT_HAS(error_of([&] { checked_suite(name); }), "makes no file name");
  EXPECT_HAS(error_of([] { device_key("..", ""); }), "makes no folder name");
  EXPECT_HAS(error_of([] { device_key("gpu", "/../x"); }), "PACELINE_VARIANT");
}

TEST(Text, TimesAndChanges) {
  EXPECT_EQ(format_time(18.44), "18.4 us");
  EXPECT_EQ(format_time(0.864), "0.864 us");
  EXPECT_EQ(format_time(0.0147), "14.7 ns");
  EXPECT_EQ(format_time(2.5e6), "2.50 s");
  EXPECT_EQ(format_change(18.4, 21.3), "+15.8%");
  EXPECT_EQ(format_change(100, 99.5), "-0.5%");
}

TEST(Text, OtherEncodingsReadAsUtf8) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBF{}"), "{}");
  EXPECT_EQ(decode_text(std::string("\xFF\xFE\xB5\0\x3D\xD8\0\xDE", 8)), "µ😀");
  EXPECT_EQ(json::valid_utf8("µ\xB5\xC0\x80😀"), "µ\uFFFD\uFFFD\uFFFD😀");
}

TEST(Text, UsersTextStaysText) {
  EXPECT_EQ(shell_word("it's $(x)"), "'it'\\''s $(x)'");
  EXPECT_EQ(escape_xml("<\uFFFF"), "&#60;\uFFFD");
  EXPECT_EQ(csv_field("=1+\"2\""), "\"'=1+\"\"2\"\"\"");
  EXPECT_EQ(escape_markdown("a|<b>*\n"), "a\\|&lt;b&gt;\\* ");
  EXPECT_EQ(printable("\x1b[31m<CTestLabel>"), " [31m< CTestLabel>");
  EXPECT_EQ(printable("\u009B31m\u0085µ\u00A0€"), " 31m µ\u00A0€");
  EXPECT_EQ(shell_word("a\nb'\n"), R"x("$(printf %b 'a\nb\0047')${IFS#??}")x");
}

TEST(PrintedValues, ADumpOfBytesKeepsItsNumbersAndNoAddress) {
  struct Shape {
    int rows;
    int columns;
    const void* data;
  };
  const int here = 0;
  const auto state = [](const Shape& shape) { return state_in(testing::PrintToString(shape)); };
  const std::string first = state({800, 2, &here});
  EXPECT_EQ(first, state({800, 2, &first}));
  EXPECT_TRUE(contradict({{}, {}, first}, {{}, {}, state({200, 2, &here})}));
}

TEST(PrintedValues, TwoNumbersAreKeptThoughTheySpellAReservedAddress) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the range is known by its number.
  void* const wanted = reinterpret_cast<void*>(std::uintptr_t{2} << 32);
  void* const reserved = ::mmap(wanted, 1024, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_EQ(state_in("8-byte object <20-03 00-00 02-00 00-00>"), "800 2");
  ::munmap(reserved, 1024);
}

}  // namespace
}  // namespace paceline
