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

set(example ${PROJECT_SOURCE_DIR}/tools/example)
add_subdirectory(${example} example)
refold_compile_settings(anagrams)
add_test(NAME Library.Example
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exec/check-example $<TARGET_FILE:anagrams> ${example})
if(TARGET refold_manual)
  add_test(NAME Packaging.ManualAndCompletion
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exec/check-manual $<TARGET_FILE:refold>
                   ${PROJECT_BINARY_DIR}/refold.1.gz ${PROJECT_SOURCE_DIR}/tools/packaging/completion.bash)
endif()

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME StatusPage COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/inspect/page_test.py
                                   $<TARGET_FILE:refold>)
  set_tests_properties(StatusPage PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_subdirectory(faults)
if(REFOLD_FUZZ)
  add_subdirectory(fuzz)
endif()
