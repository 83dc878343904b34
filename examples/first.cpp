// SPDX-License-Identifier: Apache-2.0
#include <iostream>
#include <weir/weir.hpp>

int main(int argc, char** argv) {
  const auto outcome = weir::consume<std::string, std::string>(
      {.brokers = argc > 1 ? argv[1] : "localhost:9092",
       .topics = {argc > 2 ? argv[2] : "orders"},
       .start_position = weir::start_position::beginning,
       .until_end = true},
      [](const auto& record) { std::cout << weir::printable(record.value.value_or("(tombstone)")) << '\n'; });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
