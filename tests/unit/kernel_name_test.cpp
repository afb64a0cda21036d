#include "model/kernel_name.hpp"

#include "builders.hpp"

namespace paceline {
namespace {

using Names = std::vector<std::string>;

Names names_for(const Names& symbols) {
  Measurement made;
  for (const std::string& symbol : symbols) made.kernels.emplace_back().name = symbol;
  name_kernels(made.kernels);
  Names names;
  for (const Kernel& kernel : kernels_of({&made})) names.push_back(kernel.name);
  for (std::size_t i = 0; i < names.size(); ++i) EXPECT_EQ(names[i], made.kernels[i].name);
  return names;
}

TEST(KernelNames, AreDemangledAndShortened) {
  EXPECT_EQ(short_kernel_name("_ZN2ns12csrmm_kernelIfEEvPT_i"), "csrmm_kernel<float>");
  EXPECT_EQ(short_kernel_name("__nv_static_34__2bf02f41_8_cases_cu_65680bd9_5658__ZN45_GLOBAL__N__"
                              "2bf02f41_8_cases_cu_65680bd9_56586parentEv"),
            "parent");
  EXPECT_EQ(
      short_kernel_name("void cub::Reduce<cub::Policy<" + std::string(100, 'x') + ">, int>(int*)"),
      "Reduce<Policy<...>, int>");
  EXPECT_EQ(short_kernel_name("Reduce<Policy<...>, int>"), "Reduce<Policy<...>, int>");
  EXPECT_EQ(short_kernel_name("_Znot_mangled"), "_Znot_mangled");
}

// The symbols are nvcc 13.0's, for Thrust and for a library that launches as moderngpu does.
TEST(KernelNames, ALambdaIsKnownByTheFunctionAroundIt) {
  EXPECT_EQ(
      names_for({"_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_11arch_20_ctaILi128ELi11EEENS_"
                 "11arch_52_ctaILi128ELi11EEEEEEZNS_10scan_eventILi0ENS_7empty_tEPiS9_NS_6plus_"
                 "tIiEEEEvT1_iT2_T3_RNS_9context_tEEUliiE_JEEEvT0_iDpSC_",
                 "_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_11arch_20_ctaILi128ELi11EEENS_"
                 "11arch_52_ctaILi128ELi11EEEEEEZNS_10scan_eventILi0ENS_7empty_tEPiS9_NS_6plus_"
                 "tIiEEEEvT1_iT2_T3_RNS_9context_tEEUliiE0_JEEEvT0_iDpSC_",
                 "_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_15launch_params_"
                 "tILi128ELi1ELi0ELi0EEEEEEZNS_9transformINS_7empty_tEZ3runPfPiiEUliE_JEEEvT0_mRNS_"
                 "9context_tEDpT1_EUliiE_JEEEvSA_iSE_"}),
      (Names{"launch_box_cta_k<...> [scan_event]", "launch_box_cta_k<...> [scan_event#2]",
             "launch_box_cta_k<...> [run, transform]"}));
  EXPECT_EQ(short_kernel_name("_ZN3cub17CUB_300001_SM_9006detail8for_each13static_kernelINS2_"
                              "12policy_hub_t12policy_500_tElNS2_12op_wrapper_tIlZ3runPfPiiEUlRfE_"
                              "N6thrust23THRUST_300001_SM_900_NS10device_ptrIfEEEEEEvT0_T1_"),
            "static_kernel<policy_500_t, long, op_wrapper_t<...>> [run]");
  EXPECT_EQ(short_kernel_name(
                "_Z4eachIZZN34_INTERNAL_a5bf1b77_4_k_cu_3cc6268c6helperEPfENKUlvE_clEvEUliE_EvT_"),
            "each<...> [helper]");
}

TEST(KernelNames, AWrappedLambdaIsKnownByItsFunctionToo) {
  const auto wrapped = [](const std::string& function) {
    return short_kernel_name("void ns::each<__nv_dl_wrapper_t<__nv_dl_tag<void (*)(float*, int), " +
                             function + ">, float*>, " + std::string(90, 'x') + ">(int)");
  };
  EXPECT_EQ(wrapped("&ns::fill, 1u"), "each<...> [fill]");
  EXPECT_EQ(wrapped("&(void ns::scan<float, ns::plus<float> >(float*, int)), 2u"),
            "each<...> [scan#2]");
}

TEST(KernelNames, ASymbolBeyondTheDemanglerIsStillRead) {
  const std::string name = short_kernel_name(
      "_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_15launch_params_"
      "tILi128ELi1ELi0ELi0EEEEEEZNS_9transformINS_7empty_tEZNS_9mergesortIS6_iNS_6less_tIiEEEEvPT0_"
      "iT1_RNS_9context_tEEUliE_JEEEvSA_mSE_DpSC_EUliiE_JEEEvSA_iSG_");
  EXPECT_TRUE(starts_with(name, "launch_box_cta_k<...> [")) << name;
  EXPECT_HAS(name, "mergesort");
  EXPECT_EQ(short_kernel_name("_ZN2ns4eachIZNS_4scanEvEUlvE_" + std::string(1100, 'i') + "EEvv"),
            "each<...> [scan]");
}

TEST(KernelNames, NamesakesGetTheWordsThatTellThemApart) {
  EXPECT_EQ(names_for({"_ZN1a4fillEPf", "_ZN1b4fillEPf", "_Z5scalePd", "_Z5scalePf", "_Z5localPf"}),
            (Names{"fill [a]", "fill [b]", "scale [double]", "scale [float]", "local"}));
  EXPECT_EQ(names_for({"_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_15launch_params_"
                       "tILi128ELi8ELi0ELi0EEEEEEZNS_6reduceINS_7empty_tEPiS7_NS_6plus_tIiEEEEvT0_"
                       "iT1_T2_RNS_9context_tEEUliiE_JEEEvSA_iDpSB_",
                       "_ZN4mgpu16launch_box_cta_kINS_12launch_box_tIJNS_15launch_params_"
                       "tILi128ELi8ELi0ELi0EEEEEEZNS_6reduceINS_7empty_tEPfS7_NS_6plus_tIfEEEEvT0_"
                       "iT1_T2_RNS_9context_tEEUliiE_JEEEvSA_iDpSB_"}),
            (Names{"launch_box_cta_k<...> [reduce]", "launch_box_cta_k<...> [reduce, float]"}));
}

TEST(KernelNames, DoNotChangeWithThePathOrTheOrder) {
  const auto local = [](const std::string& hash, const char* file, const char* parameters) {
    return "_ZN36_GLOBAL__N__" + hash + "_4_" + file + "_cu_3cc6268c6hiddenE" + parameters;
  };
  EXPECT_EQ(names_for({local("a5bf1b77", "k", "Pf"), local("dbe4cf57", "m", "Pf")}),
            (Names{"hidden [k_cu]", "hidden [m_cu]"}));
  EXPECT_EQ(names_for({"__nv_static_25__dbe4cf57_4_k_cu_3cc6268c__Z5localPf",
                       "__nv_static_25__a5bf1b77_4_m_cu_3cc6268c__Z5localPf"}),
            (Names{"local [k_cu]", "local [m_cu]"}));

  const Names here = names_for({local("a5bf1b77", "k", "if"), local("a5bf1b77", "k", "fi")});
  ASSERT_EQ(here.size(), 2);
  EXPECT_EQ(here[0].size(), std::string("hidden [0000]").size());
  EXPECT_EQ(names_for({local("dbe4cf57", "k", "fi"), local("dbe4cf57", "k", "if")}),
            (Names{here[1], here[0]}));
  EXPECT_EQ(names_for({local("a5bf1b77", "k", "Pf"), local("dbe4cf57", "k", "Pf")}).size(), 2);
}

TEST(KernelNames, AFamilyIsTheNameWithoutTags) {
  EXPECT_EQ(kernel_family("each<...> [scan#2, float]"), "each<...>");
  EXPECT_EQ(kernel_family("each<int [4]>"), "each<int [4]>");
  EXPECT_EQ(kernel_family("each<step(int) {lambda(int)#1}>"), "each<...>");
  EXPECT_EQ(kernel_template("each<...> [scan]"), "each [scan]");
  EXPECT_EQ(kernel_template("gemm<float, 128>"), "gemm");
}

TEST(KernelName, AFoldedOneIsDistinctWhateverThrustsVersionAndArchitectures) {
  const auto name = [](const std::string& space, char functor) {
    return distinct_kernel_name("void cub::" + space + "::each<" + std::string(100, functor) +
                                ">()");
  };
  EXPECT_NE(name("CUB_200802_SM_900", 'a'), name("CUB_200802_SM_900", 'b'));
  EXPECT_EQ(name("CUB_200802_SM_900", 'a'), name("CUB_300001_SM_900_1000", 'a'));
}

TEST(KernelName, OneBeyondTheDemanglerIsDistinctByANumber) {
  const auto name = [](const std::string& space, const std::string& number) {
    return distinct_kernel_name("_ZN3cub" + std::to_string(space.size()) + space + "4eachILi" +
                                number + "E1100" + std::string(1100, 'a') + "EEvv");
  };
  EXPECT_NE(name("CUB_200802_SM_900", "128"), name("CUB_200802_SM_900", "256"));
  EXPECT_EQ(name("CUB_200802_SM_900", "128"), name("CUB_300001_SM_900_1000", "128"));
}

}  // namespace
}  // namespace paceline
