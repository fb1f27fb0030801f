# Gives TARGET the project's include root and warnings.
function(refold_compile_settings target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${REFOLD_WERROR}>:-Werror>)
  # It pairs up the copies of a pointer and a length, and the wide load then waits for both stores.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 warns of an overlap in every "literal" + std::string (GCC bug 105329).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt Boost::headers Threads::Threads)
endfunction()

# refold_layer(TARGET GLOB|GLOB_RECURSE PATTERN...) makes a static library of the matching sources.
function(refold_layer target glob)
  file(${glob} sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} STATIC ${sources})
  refold_compile_settings(${target})
endfunction()
