# SPDX-License-Identifier: Apache-2.0
# A copy of this folder builds against an installed Weir:
#   cmake -S examples -B build && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(weir_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(weir REQUIRED COMPONENTS metrics postgres registry rocksdb)
endif()
find_package(CLI11 REQUIRED)
find_package(PostgreSQL REQUIRED)

# add_example(PATH [LIBRARY]...) builds a program from PATH.cpp.
function(add_example path)
  cmake_path(GET path FILENAME name)
  add_executable(weir_example_${name} ${path}.cpp)
  set_target_properties(weir_example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(weir_example_${name} PRIVATE weir::weir ${ARGN})
endfunction()

add_example(first)
add_example(blocking)
add_example(check_orders)
add_example(find_key)
add_example(own_offsets)
add_example(send_prices)
add_example(accounts)
add_example(visits weir::rocksdb)
add_example(avro_orders weir::registry)
add_example(service weir::metrics)
add_example(actor_test weir::testing)
add_example(join_test weir::testing)
add_example(silent_sensors)
add_example(window_counts CLI11::CLI11)
add_example(totals CLI11::CLI11 weir::postgres weir::rocksdb)
add_example(fanout CLI11::CLI11)
add_example(notify CLI11::CLI11)
add_example(mail_prices CLI11::CLI11)
add_example(orders_to_postgres CLI11::CLI11 PostgreSQL::PostgreSQL)
add_example(resequence CLI11::CLI11)
add_example(tutorial/read_orders)
add_example(tutorial/sum_orders)
add_example(tutorial/payments)

# A plugin needs Weir's headers, but does not link the library.
add_library(weir_example_plugin MODULE plugin.cpp)
set_target_properties(weir_example_plugin PROPERTIES OUTPUT_NAME plugin PREFIX "")
target_compile_features(weir_example_plugin PRIVATE cxx_std_20)
target_include_directories(weir_example_plugin PRIVATE $<TARGET_PROPERTY:weir::weir,INTERFACE_INCLUDE_DIRECTORIES>)
