# SPDX-License-Identifier: Apache-2.0
weir_add_program(weir_bench weir-bench execute.cpp failover.cpp main.cpp measure.cpp plain_loop.cpp pools.cpp
  metrics.cpp peers.cpp priorities.cpp producing.cpp reader.cpp regions.cpp scaling.cpp scenarios.cpp workload.cpp)
target_link_libraries(weir_bench PRIVATE weir::metrics PkgConfig::weir_rdkafka)
