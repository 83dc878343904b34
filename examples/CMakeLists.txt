# SPDX-License-Identifier: Apache-2.0
foreach(example IN ITEMS first own_offsets blocking actor_test)
  weir_add_program(weir_example_${example} ${example} ${example}.cpp)
endforeach()

target_link_libraries(weir_example_actor_test PRIVATE weir::testing)

find_package(CLI11 REQUIRED)
foreach(example IN ITEMS totals fanout mail_prices orders_to_postgres resequence)
  weir_add_program(weir_example_${example} ${example} ${example}.cpp)
  target_link_libraries(weir_example_${example} PRIVATE CLI11::CLI11)
endforeach()
target_link_libraries(weir_example_totals PRIVATE weir::postgres)
target_link_libraries(weir_example_orders_to_postgres PRIVATE PostgreSQL::PostgreSQL)

weir_add_plugin(weir_example_plugin plugin plugin.cpp)
