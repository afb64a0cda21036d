#include "paceline/paceline.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  paceline::init();
  return RUN_ALL_TESTS();
}
