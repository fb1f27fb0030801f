# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(packaging ${PROJECT_SOURCE_DIR}/tools/packaging)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/refold)

install(TARGETS refold)
install(DIRECTORY configs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/refold/configs
        PATTERN out EXCLUDE PATTERN .refold EXCLUDE)
install(DIRECTORY tools/example DESTINATION ${CMAKE_INSTALL_DATADIR}/refold
        PATTERN build EXCLUDE PATTERN .refold EXCLUDE PATTERN *.tsv EXCLUDE)
install(FILES tools/spark/driver.py DESTINATION ${CMAKE_INSTALL_DATADIR}/refold/spark)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${packaging}/completion.bash RENAME refold
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${packaging}/refold.service DESTINATION lib/systemd/system)

# The manual page is made from the program's own --help, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT refold.1.gz
    COMMAND ${packaging}/make-manual $<TARGET_FILE:refold> refold.1.gz
    DEPENDS refold ${packaging}/make-manual ${packaging}/manual.awk VERBATIM)
  add_custom_target(refold_manual ALL DEPENDS refold.1.gz)
  install(FILES ${PROJECT_BINARY_DIR}/refold.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(TARGETS refold_library refold_cli refold_runner refold_jobs refold_storage refold_base
        EXPORT refold-targets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/refold
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY storage/base/include/ jobs/include/ tools/include/ TYPE INCLUDE)
install(EXPORT refold-targets NAMESPACE refold:: DESTINATION ${cmake_folder})
write_basic_package_version_file(refold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES tools/cmake/refold-config.cmake tools/cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/refold-config-version.cmake
        DESTINATION ${cmake_folder})

# Only those who build against the library need what the build itself needs.
file(STRINGS tools/scripts/packages.txt build_packages REGEX "^build ")
string(REPLACE " " ";" build_packages "${build_packages}")
list(FILTER build_packages EXCLUDE REGEX "^(build|tzdata|ninja-build|libg(test|mock)-dev)$")
list(JOIN build_packages ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "refold maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
    "refold keeps the result of a MapReduce job equal to a fresh run over a folder
of changing files, and does only the work that each change calls for. It runs
built-in jobs, Hadoop Streaming scripts and C++ classes.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
include(CPack)
