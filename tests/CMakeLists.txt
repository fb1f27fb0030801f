find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc support/*.cc)
add_executable(refold_tests ${sources})
refold_compile_settings(refold_tests)
# The time goes into the code under test, so optimizing the tests would only slow the build.
target_compile_options(refold_tests PRIVATE -O0)
target_compile_definitions(refold_tests PRIVATE REFOLD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                REFOLD_PROGRAM="$<TARGET_FILE:refold>")
add_dependencies(refold_tests refold)
target_link_libraries(refold_tests PRIVATE refold_runner GTest::gmock GTest::gtest_main)
gtest_discover_tests(refold_tests DISCOVERY_MODE PRE_TEST)

if(REFOLD_FUZZ)
  add_subdirectory(fuzz)
endif()
