// As many tests as TESTS says, which cost next to nothing: what is left is Paceline's own.

#include <cstdlib>
#include <paceline/paceline.hpp>

namespace {

class Nothing : public testing::Test {
  void TestBody() override {
    paceline::host().samples(1).tolerance_percent(1e6).measure([] {});
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const char* count = std::getenv("TESTS");
  for (int i = 0; i < (count == nullptr ? 1 : std::stoi(count)); ++i) {
    testing::RegisterTest("Many", ("Test" + std::to_string(i)).c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [] { return new Nothing; });
  }
  paceline::init();
  return RUN_ALL_TESTS();
}
