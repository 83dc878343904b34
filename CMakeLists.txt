# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Kafka records for CAF actors, with backpressure")

option(WEIR_BUILD_PROGRAMS "Build the weir command, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WITH_POSTGRES "Build weir::postgres, the checkpoint store on PostgreSQL" ${WEIR_BUILD_PROGRAMS})
option(WEIR_WITH_METRICS "Build weir::metrics, the monitor on prometheus-cpp" ${WEIR_BUILD_PROGRAMS})
option(WEIR_BUILD_TESTS "Build the tests" OFF)
option(WEIR_BUILD_FUZZERS "Link the fuzz targets with libFuzzer; see scripts/fuzz" OFF)
option(WEIR_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(WEIR_FIRST_TYPE_ID 4000 CACHE STRING "The first of the 256 CAF type ids that Weir keeps for itself")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# The fuzz targets build these too, without CAF.
set(weir_properties_sources
  config/properties/codecs.cpp
  config/properties/connection.cpp
  config/properties/draft.cpp
  config/properties/expansion.cpp
  config/properties/files.cpp
  config/properties/forms.cpp
  config/properties/grammar.cpp
  config/properties/jaas.cpp
  config/properties/load.cpp
  config/properties/login.cpp
  config/properties/merge.cpp
  config/properties/messages.cpp
  config/properties/names.cpp
  config/properties/oauth.cpp
  config/properties/pkcs12.cpp
  config/properties/secrets_dir.cpp
  config/properties/slips.cpp
  config/properties/sources.cpp
  config/properties/stores.cpp)

add_library(weir STATIC
  ${weir_properties_sources}
  actors/config_section.cpp
  actors/consumer_base.cpp
  actors/control.cpp
  actors/coordinator.cpp
  actors/crew.cpp
  actors/directory_feed.cpp
  actors/feeders.cpp
  actors/hook_work.cpp
  actors/hub.cpp
  actors/inbox.cpp
  actors/linked_stage.cpp
  actors/network.cpp
  actors/next_stage.cpp
  actors/node_link.cpp
  actors/outlet_actor.cpp
  actors/poller.cpp
  actors/pool.cpp
  actors/pool_actor.cpp
  actors/pool_worker.cpp
  actors/producer.cpp
  actors/producer_actor.cpp
  actors/region.cpp
  actors/region_plan.cpp
  actors/resequencer.cpp
  actors/roster.cpp
  actors/supervisor.cpp
  actors/supervisor_requests.cpp
  config/absorption.cpp
  config/buckets.cpp
  config/combinations.cpp
  config/configuration.cpp
  config/option_binding.cpp
  config/option_table.cpp
  config/plugin_loading.cpp
  config/plugin_settings.cpp
  config/pool_table.cpp
  config/priorities.cpp
  config/priority_settings.cpp
  config/producer_settings.cpp
  config/producer_table.cpp
  config/region_settings.cpp
  config/region_table.cpp
  config/resequence_table.cpp
  config/selection.cpp
  config/settings.cpp
  config/topic_pattern.cpp
  config/values.cpp
  protocol/caf_seam.cpp
  protocol/error.cpp
  protocol/json_text.cpp
  protocol/json_writer.cpp
  protocol/outgoing.cpp
  protocol/output.cpp
  protocol/packed_batch.cpp
  protocol/position.cpp
  protocol/receipt.cpp
  protocol/record_block.cpp
  protocol/status.cpp
  protocol/text.cpp
  protocol/type_ids.cpp
  runtime/checkup/checkup.cpp
  runtime/checkup/examination.cpp
  runtime/consumer/assignment.cpp
  runtime/consumer/closer.cpp
  runtime/consumer/committer.cpp
  runtime/consumer/handover.cpp
  runtime/consumer/locator.cpp
  runtime/consumer/poller_core.cpp
  runtime/consumer/poller_parts.cpp
  runtime/consumer/poller_status.cpp
  runtime/consumer/poller_steering.cpp
  runtime/consumer/region_link.cpp
  runtime/consumer/settlement_report.cpp
  runtime/consumer/survey.cpp
  runtime/consumer/topic_watch.cpp
  runtime/consumer/undertaker.cpp
  runtime/control/checkpointing.cpp
  runtime/control/command_decoder.cpp
  runtime/control/commander.cpp
  runtime/control/connection_change.cpp
  runtime/control/json_fields.cpp
  runtime/control/moving.cpp
  runtime/control/places.cpp
  runtime/control/preparation.cpp
  runtime/control/reconnecting.cpp
  runtime/control/reply.cpp
  runtime/control/selecting.cpp
  runtime/flow/credit.cpp
  runtime/flow/flow.cpp
  runtime/flow/flow_dispatch.cpp
  runtime/flow/flow_pressure.cpp
  runtime/flow/flow_status.cpp
  runtime/flow/flow_steering.cpp
  runtime/flow/routing.cpp
  runtime/kafka/client_log.cpp
  runtime/kafka/cluster.cpp
  runtime/kafka/connection_fault.cpp
  runtime/kafka/fetcher.cpp
  runtime/kafka/handles.cpp
  runtime/kafka/intake.cpp
  runtime/kafka/library.cpp
  runtime/kafka/login.cpp
  runtime/kafka/member.cpp
  runtime/kafka/sandbox.cpp
  runtime/kafka/sender.cpp
  runtime/kafka/tokens.cpp
  runtime/logger.cpp
  runtime/memory_file.cpp
  runtime/metrics/health.cpp
  runtime/network/address.cpp
  runtime/network/node_identity.cpp
  runtime/network/socket_watch.cpp
  runtime/nodes/frame.cpp
  runtime/nodes/pool_wire.cpp
  runtime/nodes/region_wire.cpp
  runtime/offsets/lane.cpp
  runtime/offsets/start_marker.cpp
  runtime/offsets/start_plan.cpp
  runtime/pool/parcel.cpp
  runtime/pool/piece.cpp
  runtime/pool/scheduler.cpp
  runtime/pool/scheduler_failures.cpp
  runtime/pool/workforce.cpp
  runtime/priority/bucket_partitioner.cpp
  runtime/priority/priority_scheduler.cpp
  runtime/priority/resequence_work.cpp
  runtime/priority/resequencer_core.cpp
  runtime/producer/claim_check.cpp
  runtime/producer/dead_letter.cpp
  runtime/producer/diagnosis.cpp
  runtime/producer/drop_folder.cpp
  runtime/producer/producer_core.cpp
  runtime/producer/shipment.cpp
  runtime/region/checkpoint_name.cpp
  runtime/region/failure_row.cpp
  runtime/region/gate.cpp
  runtime/region/outlet.cpp
  runtime/region/region_adoption.cpp
  runtime/region/region_checkpoint.cpp
  runtime/region/region_delivery.cpp
  runtime/region/region_machine.cpp
  runtime/region/topic_work.cpp
  runtime/region/topology.cpp
  runtime/store/checkpoints.cpp
  runtime/store/records.cpp
  runtime/store/sql_store.cpp
  runtime/store/sqlite.cpp
  runtime/store/tables.cpp
  runtime/threads/side_thread.cpp)
add_library(weir::weir ALIAS weir)
weir_group_sources(weir)
weir_set_warnings(weir)
set_target_properties(weir PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(weir PUBLIC cxx_std_20)
target_compile_definitions(weir PUBLIC WEIR_FIRST_TYPE_ID=${WEIR_FIRST_TYPE_ID})
target_link_libraries(weir
  PUBLIC CAF::core CAF::io CAF::openssl tl::expected tsl::ordered_map spdlog::spdlog
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE PkgConfig::weir_rdkafka PkgConfig::weir_re2 OpenSSL::Crypto OpenSSL::SSL SQLite::SQLite3 ZLIB::ZLIB ${CMAKE_DL_LIBS})

weir_add_part(testing testing/rig.cpp)

# It is a header alone, so Weir needs Protobuf only for its own tests.
add_library(weir_protobuf INTERFACE)
add_library(weir::protobuf ALIAS weir_protobuf)
set_target_properties(weir_protobuf PROPERTIES EXPORT_NAME protobuf)
target_link_libraries(weir_protobuf INTERFACE weir protobuf::libprotobuf)

if(WEIR_WITH_POSTGRES)
  find_package(PostgreSQL REQUIRED GLOBAL)
  weir_add_part(postgres runtime/store/postgres/database.cpp)
  target_link_libraries(weir_postgres PRIVATE PostgreSQL::PostgreSQL)
endif()

if(WEIR_WITH_METRICS)
  find_package(Boost 1.74 REQUIRED)
  pkg_check_modules(weir_prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
  weir_add_part(metrics actors/monitor.cpp runtime/metrics/exporter.cpp runtime/metrics/http_listener.cpp
    runtime/metrics/samples.cpp)
  target_link_libraries(weir_metrics PUBLIC PkgConfig::weir_prometheus PRIVATE $<BUILD_INTERFACE:Boost::headers>)
endif()

if((WEIR_BUILD_PROGRAMS OR WEIR_BUILD_TESTS) AND NOT (WEIR_WITH_POSTGRES AND WEIR_WITH_METRICS))
  message(FATAL_ERROR "The programs and the tests need WEIR_WITH_POSTGRES and WEIR_WITH_METRICS")
endif()

# Headers lie beside their sources and are included as <weir/...>, so the build tree links to them under that name.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/weir")
foreach(entry IN ITEMS actors config protocol runtime testing weir.hpp)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${entry}" "${PROJECT_BINARY_DIR}/include/weir/${entry}" SYMBOLIC)
endforeach()
target_include_directories(weir PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

if(WEIR_BUILD_PROGRAMS OR WEIR_BUILD_TESTS)
  add_subdirectory(cli)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(WEIR_BUILD_TESTS OR WEIR_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
