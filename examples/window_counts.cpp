// SPDX-License-Identifier: Apache-2.0
// Counts records by key in tumbling windows of Kafka's timestamps, and writes each window's count exactly once.
#include "program.hpp"

int main(int argc, char** argv) try {
  using namespace std::chrono_literals;
  example::program counts{"Counts records by string key in tumbling windows of their timestamps."};
  weir::region_options options;
  std::string output;
  std::string late;
  std::chrono::milliseconds size = 10s;
  std::chrono::milliseconds max_delay = 2s;
  counts.add_kafka_flags(counts.flags);
  counts.flags.get_option("--topic")->required()->expected(1);
  counts.flags.add_option("--store", options.store.text, "The SQLite file for the checkpoints.")->required();
  counts.flags.add_option("--output", output, "The topic for the counts, under the keys KEY START END.")->required();
  counts.flags.add_option("--late", late, "The topic for the records that come after their window has closed.")
      ->required();
  counts.flags.add_option("--dead-letter-topic", counts.options.dead_letter_topic,
                          "The topic for records with a missing or absurd time.");
  counts.flags.add_flag("--close-at-end", options.close_at_end,
                        "With --until-end, close the windows that are open then.");
  example::program::add_duration(counts.flags, "--size", size, "The length of each window. The default is 10s.");
  example::program::add_duration(counts.flags, "--max-delay", max_delay,
                                 "How far a record may be behind. The default is 2s.");

  return counts.run(argc, argv, [&](caf::actor_system& system) {
    const weir::region region{options};
    const auto records =
        region.stream_of<std::string, std::string>(counts.options.topics.front(), {.max_delay = max_delay});
    const auto windows = records.per_window<std::int64_t>({"counts"}, weir::tumbling(size),
                                                          [](const auto& /*record*/, std::int64_t& count) { ++count; });
    windows.results().map([](const auto& window) { return std::to_string(window.value.value_or(0)); }).to_topic(output);
    windows.late().to_topic(late);
    return weir::spawn_region(system, counts.options, region).and_then([&](const auto& running) {
      return counts.wait_for(running);
    });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
