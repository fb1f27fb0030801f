# `tools/scripts/long-tests fuzz` builds and runs these.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "REFOLD_FUZZ needs libFuzzer: add -DCMAKE_CXX_COMPILER=clang++-16")
endif()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only)
add_link_options(${sanitizers})
include_directories($<TARGET_PROPERTY:refold_base,INTERFACE_INCLUDE_DIRECTORIES>
                    $<TARGET_PROPERTY:refold_jobs,INTERFACE_INCLUDE_DIRECTORIES>)
link_libraries(Boost::json Boost::url spdlog::spdlog_header_only simdjson::simdjson
               yaml-cpp ICU::uc ICU::data ${REFOLD_CCTZ}
               PkgConfig::refold_isal PkgConfig::refold_re2 PkgConfig::refold_xxhash
               PkgConfig::refold_zstd)

# The parsers alone, so that fuzzing does not wait for an instrumented build of everything.
set(root ${PROJECT_SOURCE_DIR})
refold_layer(refold_fuzzed_base GLOB ${root}/storage/base/*.cc entry.cc targets.cc
             ../support/temp_folder.cc ${root}/runner/output/json.cc)
set(shared_sources ${root}/jobs/record.cc ${root}/jobs/names.cc ${root}/jobs/options.cc)
refold_layer(refold_fuzzed_input GLOB ${root}/runner/input/*.cc ${shared_sources})

# refold_fuzzer(FAMILY LIBRARIES SOURCE...) makes refold_fuzz_FAMILY of FAMILY_fuzzer.cc.
function(refold_fuzzer family libraries)
  add_executable(refold_fuzz_${family} ${family}_fuzzer.cc ${ARGN})
  refold_compile_settings(refold_fuzz_${family})
  target_link_libraries(refold_fuzz_${family} PRIVATE ${libraries} refold_fuzzed_base)
endfunction()

refold_fuzzer(input refold_fuzzed_input ../support/format_reader.cc)

file(GLOB_RECURSE spec_sources CONFIGURE_DEPENDS ${root}/jobs/*.cc ${root}/runner/spec/*.cc
     ${root}/runner/exec/*.cc)
list(REMOVE_ITEM spec_sources ${shared_sources})
set(command_sources runner/daemon/access.cc runner/daemon/http.cc runner/daemon/log.cc
    runner/engine/stream_reducer.cc runner/query/key_range.cc tools/cli/streaming_files.cc
    tools/cli/streaming_flags.cc tools/cli/streaming_job.cc)
list(TRANSFORM command_sources PREPEND ${root}/)
refold_fuzzer(spec refold_fuzzed_input command_targets.cc ${spec_sources} ${command_sources})

refold_layer(refold_fuzzed_storage GLOB ${root}/storage/*.cc ${root}/runner/output/row_*.cc)
target_link_libraries(refold_fuzzed_storage PRIVATE refold_fuzzed_base ${REFOLD_ROCKSDB_LIBRARIES})
refold_fuzzer(stored refold_fuzzed_storage table_targets.cc)
