# cmake -B build/fuzz -DCMAKE_CXX_COMPILER=clang++-16 -DREFOLD_FUZZ=ON
# cmake --build build/fuzz --target refold_fuzz_input
# build/fuzz/tests/fuzz/refold_fuzz_input --target=csv -dict=tests/fuzz/input.dict -max_total_time=600
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "REFOLD_FUZZ needs libFuzzer: add -DCMAKE_CXX_COMPILER=clang++-16")
endif()

# The parsers alone, so that fuzzing does not wait for an instrumented build of everything.
file(GLOB parsers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runner/input/*.cc
                                    ${PROJECT_SOURCE_DIR}/storage/base/*.cc)
add_executable(refold_fuzz_input input_fuzzer.cc ../support/format_reader.cc
                                 ${PROJECT_SOURCE_DIR}/jobs/record.cc ${parsers})
refold_compile_settings(refold_fuzz_input)
foreach(layer refold_base refold_jobs)
  target_include_directories(refold_fuzz_input
    PRIVATE $<TARGET_PROPERTY:${layer},INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(refold_fuzz_input PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(refold_fuzz_input PRIVATE ${sanitizers})
target_link_libraries(refold_fuzz_input
  PRIVATE simdjson::simdjson ICU::uc PkgConfig::refold_isal
          PkgConfig::refold_re2 PkgConfig::refold_xxhash PkgConfig::refold_zstd)
