# SPDX-License-Identifier: Apache-2.0
find_package(CLI11 REQUIRED)
weir_add_program(weir_cli weir command_line.cpp consume.cpp demo.cpp field.cpp main.cpp output.cpp printer.cpp
  stop_watch.cpp)
target_link_libraries(weir_cli PRIVATE CLI11::CLI11)
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
