# SPDX-License-Identifier: Apache-2.0
find_package(CLI11 REQUIRED)
weir_add_program(weir_cli weir check.cpp checkpoints.cpp command_line.cpp consume.cpp ctl.cpp demo.cpp demo_crash.cpp
  field.cpp json_reader.cpp line_reader.cpp main.cpp output.cpp printer.cpp produce.cpp stdin_control.cpp stop_watch.cpp
  progress.cpp top.cpp top_view.cpp words.cpp)
target_link_libraries(weir_cli PRIVATE weir::metrics weir::postgres OpenSSL::Crypto CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
