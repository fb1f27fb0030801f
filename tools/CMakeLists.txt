refold_layer(refold_cli GLOB cli/*.cc)
target_include_directories(refold_cli PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(refold_cli PRIVATE REFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(refold_cli PUBLIC refold_jobs PRIVATE refold_runner CLI11::CLI11)

# What a user's program links, whether refold is installed or part of its build.
add_library(refold_library INTERFACE)
add_library(refold::refold ALIAS refold_library)
set_target_properties(refold_library PROPERTIES EXPORT_NAME refold)
target_link_libraries(refold_library INTERFACE refold_cli)
target_compile_features(refold_library INTERFACE cxx_std_20)

add_executable(refold main.cc)
refold_compile_settings(refold)
target_link_libraries(refold PRIVATE refold::refold)
set_target_properties(refold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT PROJECT_IS_TOP_LEVEL AND NOT REFOLD_INSTALL)
  set_target_properties(refold PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
