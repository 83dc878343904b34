# SPDX-License-Identifier: Apache-2.0
find_package(CLI11 REQUIRED)
weir_find_sources(sources .)
weir_add_program(weir_cli weir ${sources})
target_link_libraries(weir_cli PRIVATE weir::metrics weir::postgres OpenSSL::Crypto CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir_cli PRIVATE weir::http $<TARGET_NAME_IF_EXISTS:weir_aws>)
