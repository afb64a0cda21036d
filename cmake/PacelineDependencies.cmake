include(FetchContent)

# Makes <target> exist in this folder: the parent project's, else the system's, else one fetched
# at a pinned tag. Further arguments are OPTION=value settings for a fetched copy.
function(
  _paceline_require
  target
  package
  version
  name
  repository
  tag
)
  if(TARGET ${target})
    return()
  endif()
  find_package(${package} ${version} CONFIG QUIET)
  if(TARGET ${target})
    return()
  endif()
  message(STATUS "Paceline: ${package} ${version} or later is not installed; fetching ${tag}")
  foreach(setting IN LISTS ARGN ITEMS BUILD_SHARED_LIBS=OFF)
    string(REGEX MATCH "^([^=]+)=(.*)$" setting "${setting}")
    set(${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
  endforeach()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # So that option() takes the values above.
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  FetchContent_Declare(
    ${name}
    GIT_REPOSITORY "${repository}"
    GIT_TAG ${tag}
    GIT_SHALLOW TRUE
    SYSTEM
  )
  FetchContent_MakeAvailable(${name})
endfunction()
