// SPDX-License-Identifier: Apache-2.0
// Prints the last three records of a key, and changes nothing in Kafka.
#include <weir/weir.hpp>

#include <iostream>

namespace {

void print_value(const weir::record_view& next) {
  std::cout << next.offset << ' ' << weir::printable(next.value.value_or("")) << '\n';
}

weir::expected<void> print_last(const std::string& brokers, const std::string& topic, const std::string& key) {
  weir::consumer_options options{.brokers = brokers,
                                 .topics = {topic},
                                 .until_end = true,
                                 .no_commit = true,
                                 .last = 3,
                                 .filter = weir::record_filter{.keys = {key}}};
  return weir::partitions_of_keys(options, {key}).and_then([&](const std::vector<std::int32_t>& partitions) {
    options.partitions = partitions;
    return weir::consume<std::string, std::string>(options, print_value);
  });
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: find_key BROKERS TOPIC KEY\n";
    return 2;
  }
  const auto outcome = print_last(argv[1], argv[2], argv[3]);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
