# SPDX-License-Identifier: Apache-2.0
find_package(Boost REQUIRED COMPONENTS unit_test_framework)

# Most of a test's compile time goes into the headers of CAF and Boost.Test.
set(CMAKE_UNITY_BUILD ON)

function(weir_add_test_program name)
  weir_add_program(${name} ${name} support/main.cpp ${ARGN})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE Boost::unit_test_framework nlohmann_json::nlohmann_json PkgConfig::weir_rdkafka
    OpenSSL::Crypto)
endfunction()

weir_add_test_program(unit_tests
  simulation/histories.cpp
  simulation/model_process.cpp
  simulation/model_store.cpp
  unit/config/priorities.cpp
  unit/config/settings.cpp
  unit/config/values.cpp
  unit/properties/loading.cpp
  unit/properties/logins.cpp
  unit/properties/stores.cpp
  unit/properties/syntax.cpp
  unit/protocol/batch.cpp
  unit/protocol/codecs.cpp
  unit/protocol/json_writer.cpp
  unit/protocol/messages.cpp
  unit/protocol/state_bytes.cpp
  unit/runtime/command_decoder.cpp
  unit/runtime/flow.cpp
  unit/runtime/flow_properties.cpp
  unit/runtime/health.cpp
  unit/runtime/lane.cpp
  unit/runtime/node_wire.cpp
  unit/runtime/priorities.cpp
  unit/runtime/process_exit.cpp
  unit/runtime/resequencer.cpp
  unit/runtime/scheduler.cpp
  unit/runtime/scratch_folder.cpp
  unit/runtime/start_plan.cpp
  unit/runtime/steering.cpp)
set_source_files_properties(simulation/histories.cpp simulation/model_process.cpp simulation/model_store.cpp PROPERTIES
  COMPILE_DEFINITIONS WEIR_HISTORIES=$<IF:$<CONFIG:Release>,10000U,200U>)
find_package(Protobuf REQUIRED GLOBAL)
target_link_libraries(unit_tests PRIVATE weir::protobuf)
add_test(NAME unit COMMAND unit_tests --run_test=!simulation)
add_test(NAME simulation COMMAND unit_tests --run_test=simulation)

weir_add_program(victim victim victim/main.cpp)
target_include_directories(victim PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")

weir_add_program(campaign_subject campaign_subject campaign/subject.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(campaign_subject PRIVATE weir::postgres CLI11::CLI11)

weir_add_plugin(no_symbol no_symbol plugins/no_symbol.cpp)
weir_add_plugin(other_version other_version plugins/other_version.cpp)

# tests/package/check builds it against the package. Here it is compiled for the linter.
add_library(package_parts OBJECT package/parts.cpp)
weir_set_warnings(package_parts)
target_link_libraries(package_parts PRIVATE weir::metrics weir::protobuf)

weir_add_test_program(integration_tests
  integration/adding.cpp
  integration/buckets.cpp
  integration/command.cpp
  integration/commits.cpp
  integration/configuring.cpp
  integration/delivering.cpp
  integration/embedding.cpp
  integration/extending.cpp
  integration/failover.cpp
  integration/failures.cpp
  integration/groups.cpp
  integration/logs.cpp
  integration/monitoring.cpp
  integration/moving.cpp
  integration/nodes.cpp
  integration/partitions.cpp
  integration/pools.cpp
  integration/priorities.cpp
  integration/producing.cpp
  integration/programs.cpp
  integration/region_faults.cpp
  integration/region_groups.cpp
  integration/regions.cpp
  integration/remote.cpp
  integration/resequencing.cpp
  integration/restarts.cpp
  integration/retries.cpp
  integration/security.cpp
  integration/starting.cpp
  support/broker.cpp
  support/certificates.cpp
  support/fixture.cpp
  support/process.cpp
  support/sink.cpp
  support/sockets.cpp
  support/totals_fixture.cpp)
target_link_libraries(integration_tests PRIVATE weir::metrics weir::postgres weir::testing)
add_dependencies(integration_tests weir_cli weir_example_first weir_example_blocking weir_example_own_offsets
  weir_example_totals weir_example_fanout weir_example_mail_prices weir_example_resequence
  weir_example_orders_to_postgres weir_example_plugin no_symbol other_version victim)

weir_add_test_program(store_tests store/backends.cpp store/conformance.cpp support/process.cpp support/sockets.cpp)
target_link_libraries(store_tests PRIVATE weir::postgres)
set(postgres_dir "${CMAKE_CURRENT_BINARY_DIR}/postgres")
add_test(NAME postgres_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/postgres" up "${postgres_dir}")
add_test(NAME postgres_down COMMAND "${PROJECT_SOURCE_DIR}/scripts/postgres" down "${postgres_dir}")
add_test(NAME store COMMAND store_tests)
set_tests_properties(postgres_up PROPERTIES FIXTURES_SETUP postgres)
set_tests_properties(postgres_down PROPERTIES FIXTURES_CLEANUP postgres)
set_tests_properties(store PROPERTIES FIXTURES_REQUIRED postgres TIMEOUT 1200 ENVIRONMENT "WEIR_POSTGRES_DIR=${postgres_dir}")

set(kafka_dir "${CMAKE_CURRENT_BINARY_DIR}/kafka")

# Further arguments go to scripts/kafka up.
function(weir_add_kafka name)
  set(dir --dir "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME ${name}_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" up ${dir} --port any ${ARGN})
  add_test(NAME ${name}_down COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" down ${dir})
  set_tests_properties(${name}_up PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name}_down PROPERTIES FIXTURES_CLEANUP ${name})
endfunction()

weir_add_kafka(kafka)
weir_add_kafka(kafka-secure --secure)
weir_add_kafka(kafka-cluster --brokers 3)

function(weir_add_kafka_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED kafka TIMEOUT 1200
    ENVIRONMENT "WEIR_KAFKA_DIR=${kafka_dir};WEIR_POSTGRES_DIR=${postgres_dir}")
endfunction()

set(core_suites adding buckets command commits configuring delivering failures groups logs moving pools priorities
  programs region_faults regions resequencing restarts retries starting)
foreach(suite IN ITEMS embedding extending failover monitoring nodes producing region_groups remote security ${core_suites})
  weir_add_kafka_test(${suite} integration_tests --run_test=${suite})
endforeach()
set_tests_properties(${core_suites} PROPERTIES LABELS core)
set_tests_properties(nodes producing remote security PROPERTIES FIXTURES_REQUIRED "kafka;kafka-secure")
set_tests_properties(failover PROPERTIES FIXTURES_REQUIRED "kafka;kafka-cluster")
set_tests_properties(region_groups PROPERTIES FIXTURES_REQUIRED "kafka;postgres")
# Its namespace has no network, so it relies on the fixture to have fetched Kafka.
weir_add_kafka_test(partitions "${CMAKE_CURRENT_SOURCE_DIR}/in-namespaces" $<TARGET_FILE:integration_tests>
  --run_test=partitions)

# With sanitizers, the campaign's processes are too many, and an outside project cannot link the library.
if(NOT WEIR_SANITIZED)
  add_test(NAME campaign COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/campaign/run" --faults 40 --programs "${PROJECT_BINARY_DIR}/bin"
    --dir "${CMAKE_CURRENT_BINARY_DIR}")
  set_tests_properties(campaign PROPERTIES RUN_SERIAL ON TIMEOUT 1200)

  foreach(way IN ITEMS install fetch deb)
    weir_add_kafka_test(package_${way} "${CMAKE_CURRENT_SOURCE_DIR}/package/check" ${way} "${PROJECT_BINARY_DIR}"
      "${CMAKE_PREFIX_PATH}")
    # Each keeps all cores busy with a compiler, or writes the install manifest.
    set_tests_properties(package_${way} PROPERTIES RUN_SERIAL ON)
  endforeach()
endif()
