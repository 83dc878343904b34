# SPDX-License-Identifier: Apache-2.0
weir_add_program(weir_bench weir-bench execute.cpp failover.cpp main.cpp measure.cpp plain_loop.cpp scenarios.cpp)
target_link_libraries(weir_bench PRIVATE PkgConfig::weir_rdkafka)
