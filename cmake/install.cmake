# SPDX-License-Identifier: Apache-2.0
include(CMakePackageConfigHelpers)

foreach(header IN LISTS shipped_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weir/${folder}")
endforeach()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weir")
install(TARGETS weir weir_testing EXPORT weir-targets)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION "${package_dir}")
foreach(part IN ITEMS aws http metrics postgres protobuf registry rocksdb)
  if(TARGET weir_${part})
    install(TARGETS weir_${part} EXPORT weir-${part})
    install(EXPORT weir-${part} NAMESPACE weir:: DESTINATION "${package_dir}")
  endif()
endforeach()
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weir-config.cmake cmake/aws.cmake cmake/dependencies.cmake "${PROJECT_BINARY_DIR}/weir-config-version.cmake"
  DESTINATION "${package_dir}")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples monitoring TYPE DOC)
if(TARGET weir_cli)
  # So that it still finds a CAF or a librdkafka outside the system's folders.
  set_target_properties(weir_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weir_cli)
  set(manual "${PROJECT_BINARY_DIR}/manual")
  install(FILES "${manual}/weir.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES "${manual}/weir" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES "${manual}/weir.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
  # Debian's zsh looks into the first folder under /usr, and into the second under /usr/local.
  foreach(folder IN ITEMS vendor-completions site-functions)
    install(FILES "${manual}/_weir" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${folder}")
  endforeach()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weir maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcaf-dev, librdkafka-dev, libspdlog-dev, libexpected-dev, nlohmann-json3-dev, libre2-dev, libssl-dev, \
libtsl-ordered-map-dev, libsqlite3-dev, zlib1g-dev, libpq-dev, prometheus-cpp-dev, libcli11-dev, pkg-config, \
libisal-dev, liblz4-dev, libzstd-dev, libsnappy-dev, librocksdb-dev, libcurl4-openssl-dev, cmake, g++, make")
include(CPack)
