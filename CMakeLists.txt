# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Kafka records for CAF actors, with backpressure")

option(WEIR_BUILD_PROGRAMS "Build the weir command, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WITH_POSTGRES "Build weir::postgres, the checkpoint store on PostgreSQL" ${WEIR_BUILD_PROGRAMS})
option(WEIR_WITH_ROCKSDB "Build weir::rocksdb, which keeps a region's state on disk" ${WEIR_BUILD_PROGRAMS})
option(WEIR_WITH_METRICS "Build weir::metrics, the monitor on prometheus-cpp" ${WEIR_BUILD_PROGRAMS})
option(WEIR_WITH_HTTP "Build weir::http, which gets OAuth tokens with libcurl" ${WEIR_BUILD_PROGRAMS})
option(WEIR_WITH_AWS "Build weir::aws, the login to Amazon MSK on aws-c-auth" OFF)
option(WEIR_WITH_REGISTRY "Build weir::registry, the codecs for a schema registry" ${WEIR_BUILD_PROGRAMS})
option(WEIR_BUILD_TESTS "Build the tests" OFF)
option(WEIR_BUILD_FUZZERS "Link the fuzz targets with libFuzzer; see scripts/fuzz" OFF)
option(WEIR_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(WEIR_FIRST_TYPE_ID 4000 CACHE STRING "The first of the 256 CAF type ids that Weir keeps for itself")
option(WEIR_UNITY_BUILD "Compile the sources of a folder together, which takes a quarter of the time" ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Only building Weir needs these. They are headers alone, and no installed header includes them.
find_package(Boost 1.74 REQUIRED)
find_path(WEIR_UTFCPP_INCLUDE_DIR utf8cpp/utf8.h REQUIRED)
set(private_include_dirs ${Boost_INCLUDE_DIRS} "${WEIR_UTFCPP_INCLUDE_DIR}")

set(metrics_sources actors/monitor.cpp runtime/metrics/exporter.cpp runtime/metrics/http_listener.cpp
  runtime/metrics/samples.cpp)
set(postgres_sources runtime/store/postgres/database.cpp)
weir_find_sources(rocksdb_sources runtime/state/rocksdb)
weir_find_sources(aws_sources runtime/aws)
weir_find_sources(http_sources runtime/http)
weir_find_sources(registry_sources runtime/avro runtime/registry)
weir_find_sources(sources actors config protocol runtime)
list(REMOVE_ITEM sources ${metrics_sources} ${postgres_sources} ${rocksdb_sources})
list(REMOVE_ITEM sources ${aws_sources} ${http_sources} ${registry_sources})

add_library(weir STATIC ${sources})
add_library(weir::weir ALIAS weir)
weir_group_sources(weir)
weir_set_warnings(weir)
weir_use_internals(weir)
include(cmake/headers.cmake)
set_target_properties(weir PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(weir PUBLIC cxx_std_20)
target_compile_definitions(weir PUBLIC WEIR_FIRST_TYPE_ID=${WEIR_FIRST_TYPE_ID})
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir
  PUBLIC CAF::core CAF::io CAF::openssl tl::expected tsl::ordered_map spdlog::spdlog
    nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE PkgConfig::weir_rdkafka PkgConfig::weir_re2 PkgConfig::weir_codecs OpenSSL::Crypto OpenSSL::SSL SQLite::SQLite3
    ZLIB::ZLIB ${CMAKE_DL_LIBS})

weir_find_sources(testing_sources testing)
weir_add_part(testing ${testing_sources})

# It is a header alone, so Weir needs Protobuf only for its command and its tests.
add_library(weir_protobuf INTERFACE)
add_library(weir::protobuf ALIAS weir_protobuf)
set_target_properties(weir_protobuf PROPERTIES EXPORT_NAME protobuf)
target_link_libraries(weir_protobuf INTERFACE weir protobuf::libprotobuf)

if(WEIR_WITH_POSTGRES)
  find_package(PostgreSQL 14 REQUIRED GLOBAL)
  weir_add_part(postgres ${postgres_sources})
  target_link_libraries(weir_postgres PRIVATE PostgreSQL::PostgreSQL)
endif()

if(WEIR_WITH_ROCKSDB)
  pkg_check_modules(weir_librocksdb REQUIRED IMPORTED_TARGET GLOBAL rocksdb>=7.8)
  weir_add_part(rocksdb ${rocksdb_sources})
  target_link_libraries(weir_rocksdb PRIVATE PkgConfig::weir_librocksdb)
endif()

if(WEIR_WITH_METRICS)
  pkg_check_modules(weir_prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
  weir_add_part(metrics ${metrics_sources})
  target_link_libraries(weir_metrics PUBLIC PkgConfig::weir_prometheus)
endif()

if(WEIR_WITH_HTTP)
  pkg_check_modules(weir_libcurl REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.77)
  weir_add_part(http ${http_sources})
  target_link_libraries(weir_http PRIVATE PkgConfig::weir_libcurl OpenSSL::Crypto)
  target_link_options(weir_http INTERFACE LINKER:--undefined=weir_http_tokens) # See config/detail/token_source.hpp.
endif()

if(WEIR_WITH_AWS)
  if(NOT WEIR_WITH_HTTP)
    message(FATAL_ERROR "WEIR_WITH_AWS needs WEIR_WITH_HTTP")
  endif()
  include(cmake/aws.cmake)
  weir_add_part(aws ${aws_sources})
  target_link_libraries(weir_aws PUBLIC weir_http PRIVATE weir_libaws PkgConfig::weir_re2)
  target_link_options(weir_aws INTERFACE LINKER:--undefined=weir_aws_tokens)
endif()

if(WEIR_WITH_REGISTRY)
  if(NOT WEIR_WITH_HTTP)
    message(FATAL_ERROR "WEIR_WITH_REGISTRY needs WEIR_WITH_HTTP")
  endif()
  weir_add_part(registry ${registry_sources})
  target_link_libraries(weir_registry PRIVATE weir_http OpenSSL::Crypto)
endif()

foreach(part IN ITEMS POSTGRES ROCKSDB METRICS HTTP REGISTRY)
  if((WEIR_BUILD_PROGRAMS OR WEIR_BUILD_TESTS) AND NOT WEIR_WITH_${part})
    message(FATAL_ERROR "The programs and the tests need WEIR_WITH_${part}")
  endif()
endforeach()

if(WEIR_BUILD_PROGRAMS OR WEIR_BUILD_TESTS)
  add_subdirectory(cli)
  weir_add_user_project(examples)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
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
