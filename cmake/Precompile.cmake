# Parsing the standard library takes about half of a clean build. ccache and clang-tidy cannot use GCC's precompiled
# headers, so this is for builds that start from nothing.
option(CIRCLET_PRECOMPILE "Precompile the standard headers" OFF)

function(circlet_precompile target)
  if(CIRCLET_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <deque> <functional> <map> <memory>
                              <optional> <set> <span> <string> <variant> <vector> ${ARGN})
  endif()
endfunction()
