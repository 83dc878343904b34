# SPDX-License-Identifier: Apache-2.0
weir_find_sources(sources .)
weir_add_program(weir_bench weir-bench ${sources})
target_link_libraries(weir_bench PRIVATE weir::metrics weir::rocksdb weir::registry PkgConfig::weir_rdkafka PkgConfig::weir_codecs)
