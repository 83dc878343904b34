// SPDX-License-Identifier: Apache-2.0
// The examples of each command, for its help and for the man page.
#include "manual.hpp"

#include <array>

namespace weir::cli {

namespace {

struct example_entry {
  std::string_view command;
  std::string_view purpose;
  std::string_view line;
};

constexpr auto example_table = std::to_array<example_entry>({
    {"", "Create a topic.", "weir topics create orders -b localhost:9092 -p 3"},
    {"", "Send a record to it.", "echo tea | weir produce -b localhost:9092 -t orders"},
    {"", "Read it as a group.", "weir consume -b localhost:9092 -t orders -G audit --start-position beginning -e"},
    {"", "See where that group stands.", "weir groups describe audit -b localhost:9092"},
    {"consume", "Print the last 5 records of each partition.", "weir consume -b localhost:9092 -t orders --last 5 -e"},
    {"consume", "Find a key's records of the last 20 minutes.",
     R"(weir consume -b localhost:9092 -t orders --since 20m --key ann -e -f '%p %o %s\n')"},
    {"consume", "See the record that a group waits at, without disturbing the group.",
     "weir consume -b localhost:9092 -t orders -p 2 -G billing --no-commit -c 1"},
    {"consume", "Read as a member of a group, and commit.", "weir consume -F client.properties -t orders -G audit"},
    {"produce", "Send each line, with what stands before the colon as its key.",
     "echo ann:tea | weir produce -b localhost:9092 -t orders -K :"},
    {"produce", "Send what weir consume has printed, with keys, headers and times.",
     "weir produce -F client.properties -t orders --format json < orders.json"},
    {"redrive", "See what would be sent back.",
     "weir redrive -b localhost:9092 -t orders-dead --from-beginning --dry-run"},
    {"redrive", "Send back the letters that have failed for one reason.",
     "weir redrive -b localhost:9092 -t orders-dead --from-beginning --reason timeout"},
    {"dead-letters", "Count the last hour's letters.", "weir dead-letters -b localhost:9092 -t orders-dead --since 1h"},
    {"groups", "Find the group that lags.", "weir groups list -b localhost:9092"},
    {"groups", "Find its partitions that lag.", "weir groups describe billing -b localhost:9092"},
    {"groups list", "List all groups.", "weir groups list -b localhost:9092"},
    {"groups list", "Log in with a properties file, and print JSON.",
     "weir groups list -F client.properties --format json"},
    {"groups describe", "Show the lag of each partition.", "weir groups describe billing -b localhost:9092"},
    {"groups describe", "Watch whether it catches up.", "weir groups describe billing -b localhost:9092 --watch"},
    {"groups describe", "Print one object for each partition of one topic.",
     "weir groups describe billing -F client.properties -t orders --format json"},
    {"groups reset", "See what reading the last two hours again would mean.",
     "weir groups reset billing -b localhost:9092 --to-time 2h"},
    {"groups reset", "Skip one record in one partition.",
     "weir groups reset billing -b localhost:9092 -t orders -p 2 --shift-by 1 --execute"},
    {"groups reset", "Let a new group begin at the end of a topic.",
     "weir groups reset audit -b localhost:9092 -t orders --to-end --execute"},
    {"groups delete", "Delete two groups.", "weir groups delete audit trial -b localhost:9092"},
    {"topics", "List all topics.", "weir topics list -b localhost:9092"},
    {"topics", "Look at one of them.", "weir topics describe orders -b localhost:9092"},
    {"topics list", "List all topics.", "weir topics list -b localhost:9092"},
    {"topics describe", "Show a topic's partitions and settings.", "weir topics describe orders -b localhost:9092"},
    {"topics describe", "Print one object for each partition of two topics.",
     "weir topics describe orders refunds -F client.properties --format json"},
    {"topics create", "Create a topic of 6 partitions with 3 replicas each.",
     "weir topics create orders -F client.properties -p 6 -r 3"},
    {"topics create", "Create a compacted topic, unless it exists.",
     "weir topics create prices -b localhost:9092 -c cleanup.policy=compact --if-not-exists"},
    {"checkpoints", "List the checkpoints in a store.", "weir checkpoints list --store totals.db"},
    {"checkpoints list", "List those of one partition.",
     "weir checkpoints list --store totals.db --partition 'orders[0]'"},
    {"checkpoints show", "Print the state of the last checkpoints.", "weir checkpoints show --store totals.db"},
    {"checkpoints rewind", "Take a partition back to its checkpoint 41.",
     "weir checkpoints rewind --store totals.db --partition 'orders[0]' --to 41"},
    {"checkpoints rewind", "Keep the state, and read a topic from offset 0.",
     "weir checkpoints rewind --store totals.db --topic orders --offset 0"},
    {"checkpoints accept", "Go on with a topic that now has 12 partitions.",
     "weir checkpoints accept --store totals.db --topic orders --partitions 12"},
    {"checkpoints rename-stage", "Give the state of the stage sums to the stage totals.",
     "weir checkpoints rename-stage --store totals.db --stage sums --to totals"},
    {"checkpoints remove-stage", "Delete the state of the stage sums.",
     "weir checkpoints remove-stage --store totals.db --stage sums"},
    {"checkpoints backup", "Copy the region into a file.", "weir checkpoints backup --store totals.db --to backup.db"},
    {"checkpoints restore", "Set the region back to that copy.",
     "weir checkpoints restore --store totals.db --from backup.db --replace"},
    {"ctl", "Ask why each partition moves or waits.", "weir ctl 7100 status"},
    {"ctl", "Read a partition again.", "weir ctl 7100 seek topic=orders partition=0 offset=beginning"},
    {"top", "Watch the consumer whose control port is 7100.", "weir top 7100"},
    {"check", "Check a service's settings, its login and its rights.",
     "weir check -F client.properties -t orders -G billing"},
    {"check", "Only print the settings.", "weir check -F client.properties --offline"},
    {"brokers", "Find all brokers from one of them.", "weir brokers -b localhost:9092"},
    {"demo", "Run it on a mock cluster.", "weir demo"},
    {"options", "Find the options about commits.", "weir options | grep commit"},
    {"completion", "Complete in this bash.", "source <(weir completion bash)"},
    {"completion", "Complete in this zsh, after compinit.", "source <(weir completion zsh)"},
    {"completion", "Complete in this fish.", "weir completion fish | source"},
    {"man", "Read the page without installing it.", "weir man | man /dev/stdin"},
});

} // namespace

std::vector<example> examples_of(const std::string& path) {
  std::vector<example> found;
  for (const auto& [command, purpose, line] : example_table)
    if (path == (command.empty() ? "weir" : "weir " + std::string{command}))
      found.push_back({std::string{purpose}, std::string{line}});
  return found;
}

} // namespace weir::cli
