# SPDX-License-Identifier: Apache-2.0
include(CMakePackageConfigHelpers)

# The public headers, and those that they include.
set(public_headers
  weir.hpp
  actors/detail/batch_wrapper.hpp
  actors/consumer.hpp actors/consumer_base.hpp actors/directory_feed.hpp actors/detail/inbox.hpp actors/linked_stage.hpp
  actors/monitor.hpp actors/network.hpp actors/observable.hpp actors/detail/outlet_actor.hpp actors/pool.hpp
  actors/producer.hpp actors/reader.hpp actors/region.hpp actors/detail/region_graph.hpp actors/resequencer.hpp
  actors/stream.hpp actors/worker_node.hpp
  config/buckets.hpp config/configuration.hpp config/consumer_options.hpp config/oauth_token.hpp config/plugins.hpp
  config/pool_options.hpp config/priorities.hpp config/producer_options.hpp config/region_options.hpp
  config/resequence_options.hpp
  actors/checkup.hpp runtime/metrics/health.hpp runtime/pool/parcel.hpp actors/detail/resequence_work.hpp
  config/detail/sequence_rule.hpp config/claim_check.hpp runtime/producer/dead_letter.hpp
  protocol/detail/key_group.hpp config/stage.hpp actors/detail/stage_handler.hpp actors/detail/stage_work.hpp
  actors/detail/state_table.hpp actors/detail/state_undo.hpp protocol/detail/topology.hpp protocol/detail/work.hpp
  runtime/store/advice.hpp actors/checkpoints.hpp runtime/store/store.hpp
  testing/rig.hpp)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weir/${folder}")
endforeach()
install(DIRECTORY protocol DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weir" FILES_MATCHING PATTERN "*.hpp")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weir")
install(TARGETS weir weir_testing EXPORT weir-targets)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION "${package_dir}")
foreach(part IN ITEMS metrics postgres protobuf)
  if(TARGET weir_${part})
    install(TARGETS weir_${part} EXPORT weir-${part})
    install(EXPORT weir-${part} NAMESPACE weir:: DESTINATION "${package_dir}")
  endif()
endforeach()
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weir-config.cmake cmake/dependencies.cmake "${PROJECT_BINARY_DIR}/weir-config-version.cmake"
  DESTINATION "${package_dir}")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs monitoring TYPE DOC)
if(TARGET weir_cli)
  # So that it still finds a CAF or a librdkafka outside the system's folders.
  set_target_properties(weir_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weir_cli)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weir maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcaf-dev, librdkafka-dev, libspdlog-dev, libexpected-dev, nlohmann-json3-dev, libre2-dev, libssl-dev, \
libtsl-ordered-map-dev, libsqlite3-dev, zlib1g-dev, libpq-dev, prometheus-cpp-dev, pkg-config")
include(CPack)
