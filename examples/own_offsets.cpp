// SPDX-License-Identifier: Apache-2.0
// Copies a topic into a file, each record once, by keeping its offsets with its data rather than in Kafka.
// A database does the same in one transaction. Usage: own_offsets BROKERS TOPIC FILE
#include <weir/weir.hpp>

#include <caf/all.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

namespace {

using lines = weir::batch<weir::blob, std::string>;
using archive_actor =
    caf::typed_actor<weir::handles<void, lines>, weir::handles<weir::start_offsets, weir::assignment_event>>;

/// The file has a `TOPIC PARTITION OFFSET VALUE` line for each record. A partition starts after its last one.
weir::start_offsets read_offsets(const std::string& path) {
  weir::start_offsets found;
  std::ifstream file{path};
  weir::topic_partition source;
  weir::offset last;
  for (std::string line; std::getline(file, line);)
    if (std::istringstream{line} >> source.topic >> source.partition >> last.value)
      found.offsets[source] = last + 1;
  return found;
}

archive_actor::behavior_type archive(const std::string& path) {
  return {
      [path](const lines& batch) {
        std::ofstream file{path, std::ios::app};
        for (const auto& record : batch) {
          file << record.topic << ' ' << record.partition << ' ' << record.offset << ' '
               << weir::printable(record.value.value_or("")) << '\n';
          if (!file.flush())
            batch.retry_from(record.offset, "cannot write to " + path);
        }
      },
      [path](const weir::assignment_event&) { return read_offsets(path); },
  };
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: own_offsets BROKERS TOPIC FILE\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const weir::consumer_options options{
      .brokers = argv[1], .topics = {argv[2]}, .start_position = weir::start_position::beginning, .until_end = true};
  const auto outcome =
      weir::spawn_consumer<weir::blob, std::string>(system, options).and_then([&](const auto& consumer) {
        const auto actor = system.spawn<caf::detached>(archive, std::string{argv[3]}); // Detached, because files block.
        consumer.notify(actor);
        consumer.deliver_to(actor);
        return consumer.wait();
      });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
