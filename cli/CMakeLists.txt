# SPDX-License-Identifier: Apache-2.0
find_package(CLI11 REQUIRED)
find_package(Protobuf REQUIRED GLOBAL)
weir_find_sources(sources .)
weir_add_program(weir_cli weir ${sources})
target_link_libraries(weir_cli PRIVATE weir::metrics weir::postgres OpenSSL::Crypto CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(weir_cli PRIVATE weir::registry weir::protobuf)
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir_cli PRIVATE weir::http $<TARGET_NAME_IF_EXISTS:weir_aws>)

# The program prints its own man page and completion, so that they have every flag that it has.
set(manual "${PROJECT_BINARY_DIR}/manual")
add_custom_command(TARGET weir_cli POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${manual}"
  COMMAND weir_cli man > "${manual}/weir.1"
  COMMAND weir_cli completion bash > "${manual}/weir"
  COMMAND weir_cli completion zsh > "${manual}/_weir"
  COMMAND weir_cli completion fish > "${manual}/weir.fish")
