# SPDX-License-Identifier: Apache-2.0
find_package(Boost REQUIRED COMPONENTS unit_test_framework)

# Optimising the tests would take longer than running them does.
add_compile_options(-O0)

weir_find_sources(sources support)
add_library(test_support OBJECT ${sources})
weir_group_sources(test_support)
weir_set_warnings(test_support)
weir_use_internals(test_support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC weir::postgres weir::rocksdb Boost::unit_test_framework PkgConfig::weir_rdkafka OpenSSL::SSL
  SQLite::SQLite3 PostgreSQL::PostgreSQL PkgConfig::weir_codecs ZLIB::ZLIB)

# Further arguments are the folders of its sources.
function(weir_add_test_program name)
  weir_find_sources(sources ${ARGN})
  weir_add_program(${name} ${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support)
endfunction()

weir_add_test_program(simulation_tests simulation)
target_compile_definitions(simulation_tests PRIVATE WEIR_HISTORIES=$<IF:$<CONFIG:Release>,10000U,200U>)
target_compile_options(simulation_tests PRIVATE $<$<CONFIG:Release>:-O1>)
# The case that tests the checks themselves searches hundreds of histories, which takes minutes with sanitizers.
add_test(NAME simulation COMMAND simulation_tests
  --run_test=$<IF:$<BOOL:${WEIR_SANITIZED}>,!consumer_simulation/the_checks*,*>)

weir_add_test_program(unit_tests unit)
find_package(Protobuf REQUIRED GLOBAL)
target_link_libraries(unit_tests PRIVATE weir::protobuf weir::registry weir::testing)
add_test(NAME unit COMMAND unit_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
# Installing fastavro may take longer than a test waits for a program.
add_test(NAME python_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/python" -c pass)
set_tests_properties(python_up PROPERTIES FIXTURES_SETUP python)
set_tests_properties(unit PROPERTIES FIXTURES_REQUIRED python)

weir_add_test_program(timed_tests timed)
target_link_libraries(timed_tests PRIVATE weir::testing)
add_test(NAME timed COMMAND timed_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

weir_add_test_program(scripted_tests scripted)
add_test(NAME scripted COMMAND scripted_tests)

weir_add_program(victim victim victim/main.cpp)
target_link_libraries(victim PRIVATE weir::postgres weir::rocksdb)
target_include_directories(victim PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")

weir_add_plugin(no_symbol no_symbol plugins/no_symbol.cpp)
weir_add_plugin(other_version other_version plugins/other_version.cpp)

# tests/package/check builds it against the package. This target is for the linter.
add_library(package_parts OBJECT EXCLUDE_FROM_ALL package/parts.cpp)
weir_set_warnings(package_parts)
target_link_libraries(package_parts PRIVATE weir::metrics weir::protobuf weir::registry weir::rocksdb)

# This target gives the test its flags. The linter compiles it without the mistakes, so each error is a mistake's.
add_library(mistakes OBJECT EXCLUDE_FROM_ALL mistakes/mistakes.cpp)
weir_set_warnings(mistakes)
target_link_libraries(mistakes PRIVATE weir::weir)
add_test(NAME mistakes COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/mistakes/check" "${CMAKE_CXX_COMPILER}"
  -std=c++20 $<$<STREQUAL:${CMAKE_CXX_COMPILER_ID},Clang>:-ferror-limit=0> "-I$<JOIN:$<TARGET_PROPERTY:mistakes,INCLUDE_DIRECTORIES>,;-I>"
  "-D$<JOIN:$<TARGET_PROPERTY:mistakes,COMPILE_DEFINITIONS>,;-D>" COMMAND_EXPAND_LISTS)

weir_add_test_program(integration_tests integration)
target_link_libraries(integration_tests PRIVATE weir::metrics weir::testing)
get_directory_property(examples DIRECTORY ../examples BUILDSYSTEM_TARGETS)
add_dependencies(integration_tests weir_cli ${examples} no_symbol other_version victim)

weir_add_test_program(store_tests store)
set(postgres_dir "${CMAKE_CURRENT_BINARY_DIR}/postgres")
add_test(NAME postgres_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/postgres" up "${postgres_dir}")
add_test(NAME postgres_down COMMAND "${PROJECT_SOURCE_DIR}/scripts/postgres" down "${postgres_dir}")
add_test(NAME store COMMAND store_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(postgres_up PROPERTIES FIXTURES_SETUP postgres)
set_tests_properties(postgres_down PROPERTIES FIXTURES_CLEANUP postgres)
set_tests_properties(store PROPERTIES FIXTURES_REQUIRED postgres TIMEOUT 1200 ENVIRONMENT "WEIR_POSTGRES_DIR=${postgres_dir}")

set(kafka_dir "${CMAKE_CURRENT_BINARY_DIR}/kafka")
# For a broker that lives for minutes, Java's optimising compiler costs more time than it saves.
set(quick_java JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1)

# Further arguments go to scripts/kafka up.
function(weir_add_kafka name)
  set(dir --dir "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME ${name}_up COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" up ${dir} --port any ${ARGN})
  add_test(NAME ${name}_down COMMAND "${PROJECT_SOURCE_DIR}/scripts/kafka" down ${dir})
  set_tests_properties(${name}_up PROPERTIES FIXTURES_SETUP ${name} ENVIRONMENT ${quick_java})
  set_tests_properties(${name}_down PROPERTIES FIXTURES_CLEANUP ${name})
endfunction()

weir_add_kafka(kafka)
weir_add_kafka(kafka-secure --secure --acls)
weir_add_kafka(kafka-cluster --brokers 3)
weir_add_kafka(kafka-lone)

function(weir_add_kafka_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED kafka TIMEOUT 1200
    ENVIRONMENT "WEIR_KAFKA_DIR=${kafka_dir};WEIR_POSTGRES_DIR=${postgres_dir}")
endfunction()

# Each file of integration/ is a suite of the same name. Those of the label `core` need only one plain broker.
weir_find_sources(suites integration)
list(TRANSFORM suites REPLACE "^integration/(.*)\\.cpp$" "\\1")
list(REMOVE_ITEM suites librdkafka_guard partitions timed_fixture)
foreach(suite IN LISTS suites)
  weir_add_kafka_test(${suite} integration_tests --run_test=${suite})
endforeach()
set_tests_properties(${suites} PROPERTIES FIXTURES_REQUIRED "kafka;kafka-secure;postgres")
set_tests_properties(adding buckets calls command commits configuring damage delivering dropped_handles failures groups logs moving pools
  pool_commands pool_retries priorities
  programs receivers region_faults regions resequencing restarts retries starting PROPERTIES FIXTURES_REQUIRED kafka LABELS core)
set_tests_properties(command_groups command_resets command_topics timed_inputs PROPERTIES FIXTURES_REQUIRED kafka)
set_tests_properties(command_manual PROPERTIES FIXTURES_REQUIRED "")
set_tests_properties(lost_records PROPERTIES FIXTURES_REQUIRED kafka-lone)
set_tests_properties(failover PROPERTIES FIXTURES_REQUIRED "kafka;kafka-cluster")
# Its namespace has no network, so it relies on the fixture to have fetched Kafka.
weir_add_kafka_test(partitions "${CMAKE_CURRENT_SOURCE_DIR}/in-namespaces" $<TARGET_FILE:integration_tests>
  --run_test=partitions)
set_property(TEST partitions APPEND PROPERTY ENVIRONMENT ${quick_java})

# The suites that depend most on the fetcher run on librdkafka's too.
foreach(suite IN ITEMS damage delivering logs)
  weir_add_kafka_test(${suite}_librdkafka integration_tests --run_test=${suite},librdkafka_guard)
  set_property(TEST ${suite}_librdkafka APPEND PROPERTY ENVIRONMENT WEIR_FETCHER=librdkafka)
  set_tests_properties(${suite}_librdkafka PROPERTIES LABELS core)
endforeach()

# Each file of logins/ is a suite of the same name too.
weir_find_sources(suites logins)
if(NOT WEIR_WITH_AWS)
  list(FILTER suites EXCLUDE REGEX "^logins/aws/")
endif()
weir_add_program(login_tests login_tests ${suites})
target_link_libraries(login_tests PRIVATE test_support weir::http $<TARGET_NAME_IF_EXISTS:weir_aws>)
add_dependencies(login_tests weir_cli)
weir_add_kafka(kafka-logins --logins)
list(TRANSFORM suites REPLACE "^.*/(.*)\\.cpp$" "\\1")
list(REMOVE_ITEM suites login_fixture)
foreach(suite IN LISTS suites)
  weir_add_kafka_test(logins_${suite} login_tests --run_test=${suite})
  set_tests_properties(logins_${suite} PROPERTIES FIXTURES_REQUIRED kafka-logins)
endforeach()

# No test may ask the metadata server of the machine that it runs on.
function(weir_turn_metadata_off)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT AWS_EC2_METADATA_DISABLED=true NO_GCE_CHECK=true)
endfunction()
cmake_language(DEFER CALL weir_turn_metadata_off)

add_subdirectory(registry)

weir_add_test_program(conformance_tests conformance)
add_dependencies(conformance_tests weir_cli)
weir_add_kafka_test(conformance conformance_tests)
set_tests_properties(conformance PROPERTIES LABELS core)

# With sanitizers, the campaign's processes are too many, and an outside project cannot link the library.
if(NOT WEIR_SANITIZED)
  weir_add_program(campaign_subject campaign_subject campaign/subject.cpp)
  find_package(CLI11 REQUIRED)
  target_link_libraries(campaign_subject PRIVATE weir::postgres weir::rocksdb CLI11::CLI11)

  # Tests of the label `long` run only with `scripts/test --all`. Each has a short form that always runs.
  set(campaign "${CMAKE_CURRENT_SOURCE_DIR}/campaign/run" --programs "${PROJECT_BINARY_DIR}/bin" --dir "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME campaign COMMAND ${campaign} --faults 50 --backend mixed)
  add_test(NAME campaign_long COMMAND ${campaign} --faults 300 --seed 2 --fetcher direct --tls --backend rocksdb)
  add_test(NAME campaign_slow_long COMMAND ${campaign} --slow --faults 200)
  add_test(NAME campaign_join_long COMMAND ${campaign} --join --faults 300 --backend mixed)
  add_test(NAME conformance_long COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/conformance/run" "${PROJECT_BINARY_DIR}/bin"
    "${CMAKE_CURRENT_BINARY_DIR}/conformance")
  add_test(NAME fuzz_long COMMAND "${PROJECT_SOURCE_DIR}/scripts/fuzz" 120)
  set_tests_properties(campaign campaign_long campaign_slow_long campaign_join_long conformance_long fuzz_long
    PROPERTIES RUN_SERIAL ON TIMEOUT 1800)

  foreach(way IN ITEMS install deb deb_long fetch fetch_long)
    weir_add_kafka_test(package_${way} "${CMAKE_CURRENT_SOURCE_DIR}/package/check" ${way} "${PROJECT_BINARY_DIR}"
      "${CMAKE_PREFIX_PATH}")
    # Each keeps all cores busy with a compiler, or writes the install manifest.
    set_tests_properties(package_${way} PROPERTIES RUN_SERIAL ON)
  endforeach()
  set_tests_properties(campaign_long campaign_slow_long campaign_join_long conformance_long fuzz_long package_deb_long
    package_fetch_long PROPERTIES LABELS long)
endif()
