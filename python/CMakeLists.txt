# What a wheel holds beside the Python sources. scikit-build-core sets the SKBUILD_ variables.

find_package(
  Python
  3.10
  REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT}
)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE binding.cpp)
target_include_directories(_core PRIVATE "${PROJECT_SOURCE_DIR}/harness")
target_link_libraries(_core PRIVATE paceline_measure)

install(TARGETS _core DESTINATION paceline)
install(TARGETS paceline_tool paceline_probe DESTINATION "${SKBUILD_SCRIPTS_DIR}")
if(TARGET paceline_tracer)
  install(TARGETS paceline_tracer DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()
