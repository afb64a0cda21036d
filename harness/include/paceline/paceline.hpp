#pragma once

#include <gtest/gtest.h>

#include "paceline/meter.hpp"

#ifndef PACELINE_BUILD_TYPE
#define PACELINE_BUILD_TYPE ""
#endif

#if defined(__OPTIMIZE__) && !defined(__CUDACC_DEBUG__)
#define PACELINE_THIS_BUILD (::paceline::detail::Build{PACELINE_BUILD_TYPE, true})
#else
#define PACELINE_THIS_BUILD (::paceline::detail::Build{PACELINE_BUILD_TYPE, false})
#endif

namespace paceline {

/// Connects Paceline to GoogleTest. A project with its own `main` calls it once, between
/// `testing::InitGoogleTest` and `RUN_ALL_TESTS`.
void init();

// These two are static, so that each file reports how it was compiled itself.

/// A case that runs on the GPU. A label names it `Suite.Test/label`.
[[nodiscard]] static inline Meter gpu(std::string label = {}) {
  return {true, std::move(label), PACELINE_THIS_BUILD};
}

/// A case that runs on the CPU.
[[nodiscard]] static inline Meter host(std::string label = {}) {
  return {false, std::move(label), PACELINE_THIS_BUILD};
}

namespace detail {

bool declare_suite(bool needs_gpu) noexcept;

// paceline_add_tests defines this, so that an executable run by hand knows what it needs.
#ifdef PACELINE_SUITE_NEEDS_GPU
[[maybe_unused]] static const bool kSuiteDeclared = declare_suite(PACELINE_SUITE_NEEDS_GPU != 0);
#endif

}  // namespace detail
}  // namespace paceline

/// `TEST`, for a body that holds `__device__` lambdas: nvcc refuses them in a private function.
#define PACELINE_TEST(suite, name) \
  PACELINE_DEFINE_TEST(suite, name, ::testing::Test, ::testing::internal::GetTestTypeId())

/// `TEST_F`, likewise.
#define PACELINE_TEST_F(fixture, name) \
  PACELINE_DEFINE_TEST(fixture, name, fixture, ::testing::internal::GetTypeId<fixture>())

// NOLINTBEGIN(bugprone-macro-parentheses): a base class takes none.
#define PACELINE_DEFINE_TEST(suite, name, base, base_id)                            \
  struct suite##_##name##_Paceline : base {                                         \
    void paceline_body();                                                           \
  };                                                                                \
  GTEST_TEST_(suite, name, suite##_##name##_Paceline, base_id) { paceline_body(); } \
  void suite##_##name##_Paceline::paceline_body()
// NOLINTEND(bugprone-macro-parentheses)
