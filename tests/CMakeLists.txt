# SPDX-License-Identifier: Apache-2.0
find_package(Boost REQUIRED COMPONENTS unit_test_framework)

function(weir_add_test_program name)
  weir_add_program(${name} ${name} support/main.cpp ${ARGN})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE Boost::unit_test_framework nlohmann_json::nlohmann_json PkgConfig::weir_rdkafka)
endfunction()

weir_add_test_program(unit_tests
  unit/config/settings.cpp
  unit/config/values.cpp
  unit/properties/loading.cpp
  unit/properties/logins.cpp
  unit/properties/stores.cpp
  unit/properties/syntax.cpp
  unit/protocol/batch.cpp
  unit/protocol/json_writer.cpp
  unit/protocol/messages.cpp
  unit/runtime/flow.cpp
  unit/runtime/flow_properties.cpp
  unit/runtime/lane.cpp
  unit/runtime/start_plan.cpp)
target_link_libraries(unit_tests PRIVATE OpenSSL::Crypto)
add_test(NAME unit COMMAND unit_tests)

weir_add_test_program(integration_tests
  integration/command.cpp
  integration/commits.cpp
  integration/delivering.cpp
  integration/failures.cpp
  integration/groups.cpp
  integration/logs.cpp
  integration/programs.cpp
  integration/starting.cpp
  support/broker.cpp
  support/fixture.cpp
  support/process.cpp
  support/sink.cpp)
add_dependencies(integration_tests weir_cli weir_example_first weir_example_blocking weir_example_own_offsets)

set(kafka_dir "${CMAKE_CURRENT_BINARY_DIR}/kafka")
add_test(NAME kafka_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" up --dir "${kafka_dir}" --port any)
add_test(NAME kafka_down COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" down --dir "${kafka_dir}")
set_tests_properties(kafka_up PROPERTIES FIXTURES_SETUP kafka)
set_tests_properties(kafka_down PROPERTIES FIXTURES_CLEANUP kafka)

function(weir_add_kafka_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED kafka TIMEOUT 1200 ENVIRONMENT "WEIR_KAFKA_DIR=${kafka_dir}")
endfunction()

foreach(suite IN ITEMS command commits delivering failures groups logs programs starting)
  weir_add_kafka_test(${suite} integration_tests --run_test=${suite})
endforeach()

# An outside project cannot link a library that is built with sanitizers.
if(NOT WEIR_SANITIZED)
  foreach(way IN ITEMS install fetch deb)
    weir_add_kafka_test(package_${way} "${CMAKE_CURRENT_SOURCE_DIR}/package/check" ${way} "${PROJECT_BINARY_DIR}"
      "${CMAKE_PREFIX_PATH}")
    # Each keeps all cores busy with a compiler, or writes the install manifest.
    set_tests_properties(package_${way} PROPERTIES RUN_SERIAL ON)
  endforeach()
endif()
