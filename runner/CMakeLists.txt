refold_layer(refold_runner GLOB_RECURSE *.cc)
target_link_libraries(refold_runner
  PUBLIC refold_jobs refold_storage
  PRIVATE Boost::json Boost::url spdlog::spdlog_header_only yaml-cpp simdjson::simdjson ICU::uc ICU::data
          PkgConfig::refold_isal PkgConfig::refold_re2 PkgConfig::refold_zstd)
