# SPDX-License-Identifier: Apache-2.0
include(CMakePackageConfigHelpers)

# The public headers, and those that they include.
foreach(header IN ITEMS
    weir.hpp
    actors/consumer.hpp actors/consumer_base.hpp actors/directory_feed.hpp actors/inbox.hpp actors/network.hpp
    actors/pool.hpp actors/producer.hpp actors/reader.hpp actors/region.hpp actors/region_graph.hpp actors/stream.hpp
    actors/worker_node.hpp
    actors/linked_stage.hpp actors/resequencer.hpp config/resequence_options.hpp
    runtime/priority/resequence_work.hpp runtime/priority/sequence_rule.hpp
    config/buckets.hpp config/priorities.hpp
    config/configuration.hpp config/consumer_options.hpp config/oauth_token.hpp config/pool_options.hpp
    config/producer_options.hpp config/region_options.hpp
    protocol/batch.hpp protocol/batch_iterator.hpp protocol/caf_seam.hpp protocol/codec.hpp protocol/commands.hpp
    protocol/error.hpp protocol/inspect.hpp protocol/inspect_commands.hpp protocol/inspect_output.hpp
    protocol/interceptor.hpp protocol/json_writer.hpp protocol/messages.hpp protocol/outgoing.hpp protocol/output.hpp
    protocol/packed_batch.hpp protocol/position.hpp protocol/receipt.hpp protocol/record.hpp protocol/record_block.hpp
    protocol/record_mapping.hpp protocol/region_hooks.hpp protocol/state_bytes.hpp protocol/state_inspector.hpp
    protocol/status.hpp protocol/text.hpp protocol/type_ids.hpp protocol/verdict.hpp protocol/wire.hpp
    runtime/checkup/checkup.hpp runtime/pool/parcel.hpp runtime/producer/claim_check.hpp
    runtime/producer/dead_letter.hpp runtime/region/key_group.hpp runtime/region/stage.hpp
    runtime/region/stage_work.hpp runtime/region/state_table.hpp runtime/region/topology.hpp runtime/region/work.hpp
    runtime/store/checkpoints.hpp runtime/store/store.hpp)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weir/${folder}")
endforeach()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weir")
install(TARGETS weir EXPORT weir-targets)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION "${package_dir}")
if(WEIR_WITH_POSTGRES)
  install(TARGETS weir_postgres EXPORT weir-postgres)
  install(EXPORT weir-postgres NAMESPACE weir:: DESTINATION "${package_dir}")
endif()
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weir-config.cmake cmake/dependencies.cmake "${PROJECT_BINARY_DIR}/weir-config-version.cmake"
  DESTINATION "${package_dir}")
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET weir_cli)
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
libsqlite3-dev, zlib1g-dev, libpq-dev, pkg-config")
include(CPack)
