add_library(refold_shim MODULE shim.cc)
refold_compile_settings(refold_shim)
# It is called before a sanitizer has started. Optimized, libc's headers define fread_unlocked.
target_compile_options(refold_shim PRIVATE -fno-sanitize=all -O0)
target_link_options(refold_shim PRIVATE -fno-sanitize=all)
target_link_libraries(refold_shim PRIVATE ${CMAKE_DL_LIBS})

add_executable(refold_tiny_run tiny_run.cc)
refold_compile_settings(refold_tiny_run)
target_link_libraries(refold_tiny_run PRIVATE refold_cli refold_runner)

target_sources(refold_tests PRIVATE disk.cc scenarios.cc supervisor.cc trial.cc)
set_source_files_properties(supervisor.cc TARGET_DIRECTORY refold_tests PROPERTIES COMPILE_DEFINITIONS
  "REFOLD_SHIM=\"$<TARGET_FILE:refold_shim>\";REFOLD_TINY_RUN=\"$<TARGET_FILE:refold_tiny_run>\"")
add_dependencies(refold_tests refold_shim refold_tiny_run)
