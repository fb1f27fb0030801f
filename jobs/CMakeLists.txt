refold_layer(refold_jobs GLOB_RECURSE *.cc)
target_include_directories(refold_jobs PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(refold_jobs PUBLIC refold_base PRIVATE PkgConfig::refold_re2 ICU::uc ICU::data ${REFOLD_CCTZ})
