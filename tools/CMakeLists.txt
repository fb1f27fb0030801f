refold_layer(refold_cli GLOB cli/*.cc)
target_include_directories(refold_cli PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(refold_cli PRIVATE REFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(refold_cli PUBLIC refold_jobs PRIVATE refold_runner CLI11::CLI11)

add_executable(refold main.cc)
refold_compile_settings(refold)
target_link_libraries(refold PRIVATE refold_cli)
set_target_properties(refold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
