refold_layer(refold_runner GLOB_RECURSE *.cc)
target_link_libraries(refold_runner
  PUBLIC refold_jobs refold_storage
  PRIVATE Boost::json Boost::url spdlog::spdlog_header_only yaml-cpp simdjson::simdjson ICU::uc ICU::data
          PkgConfig::refold_isal PkgConfig::refold_re2 PkgConfig::refold_zstd)

set(embed ${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake)
file(GLOB page_files CONFIGURE_DEPENDS inspect/page/*)
add_custom_command(OUTPUT page_files.cc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/inspect/page -DOUTPUT=page_files.cc -P ${embed}
  DEPENDS ${page_files} ${embed}
  VERBATIM)
target_sources(refold_runner PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)

set(spark_driver_path ${PROJECT_SOURCE_DIR}/tools/spark/driver.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${spark_driver_path})
file(READ ${spark_driver_path} spark_driver)
configure_file(shards/spark_driver.cc.in spark_driver.cc @ONLY)
target_sources(refold_runner PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/spark_driver.cc)
