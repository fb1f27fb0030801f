refold_layer(refold_base GLOB base/*.cc)
target_include_directories(refold_base PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/base/include>)
target_include_directories(refold_base SYSTEM PRIVATE ${REFOLD_HIGHWAY_HEADERS})
target_link_libraries(refold_base PRIVATE PkgConfig::refold_xxhash)

refold_layer(refold_storage GLOB *.cc)
target_link_libraries(refold_storage PUBLIC refold_base PRIVATE ${REFOLD_ROCKSDB_LIBRARIES})
# See block_checksum.cc.
target_link_options(refold_storage INTERFACE
  LINKER:--wrap=ROCKSDB_XXH3_64bits,--undefined=__wrap_ROCKSDB_XXH3_64bits)

# Otherwise g++ copies Highway's lookup tables to the stack at each use, and sorts 5 times slower.
set_source_files_properties(base/vectors.cc PROPERTIES COMPILE_OPTIONS -fmerge-all-constants)
