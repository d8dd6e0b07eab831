# warpt_precompile(TARGET [HEADER...]): with WARPT_PRECOMPILE, compiles the usual headers and those
# once for the target, which saves about a third of the time.
function(warpt_precompile target)
  if(NOT WARPT_PRECOMPILE)
    return()
  endif()
  target_precompile_headers(
    ${target} PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional>
    <future> <map> <memory> <mutex> <optional> <ranges> <set> <span> <sstream> <string> <thread>
    <variant> <vector> <fmt/format.h> ${ARGN})

  # A file with options of its own cannot use them.
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options)
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
