// SPDX-License-Identifier: Apache-2.0
// Sums int64 values for each string key, exactly, whatever crashes.
#include "program.hpp"

namespace {

using amount = weir::record<std::string, std::int64_t>;

weir::verdict add_up(const amount& next, std::int64_t& total, weir::output<std::string, std::int64_t>& out) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(total, next.value.value_or(0), &sum))
    return weir::verdict::reject("the total would overflow");
  total = sum;
  out.emit(next.key, total);
  return weir::verdict::done();
}

/// The states come in the order of their keys, so this needs no memory for them.
weir::expected<void> print_totals(const weir::checkpoints& store, const weir::consumer_status& status) {
  weir::partition_list partitions;
  for (const auto& partition : status.partitions)
    partitions.push_back(partition.source);
  std::optional<std::string> key;
  std::optional<std::int64_t> total; // A key may have state in several partitions.
  const auto print = [&] {
    if (total)
      std::cout << weir::printable(key.value_or("(null)")) << ' ' << *std::exchange(total, std::nullopt) << '\n';
  };
  auto outcome = store.for_each(partitions, [&](const weir::stored_state& state) {
    if (state.key != key)
      print();
    key = state.key;
    return weir::from_bytes<std::int64_t>(state.bytes).map([&](std::int64_t part) {
      total = total.value_or(0) + part;
    });
  });
  if (!outcome)
    return outcome;
  print();
  return std::cout.flush() ? weir::expected<void>{} : weir::fail(weir::errc::actor_failed, "cannot write the totals");
}

} // namespace

int main(int argc, char** argv) try {
  example::program totals{"Sums int64 values for each string key."};
  weir::region_options options;
  std::string output;
  std::string listen;
  std::string join;
  std::string control;
  totals.add_kafka_flags(totals.flags);
  totals.flags.add_option_function<std::string>(
      "--store", [&](const std::string& text) { options.store = weir::file_or_postgres(text); },
      "An SQLite file, or a postgresql:// URL.");
  totals.flags.add_option_function<std::string>(
      "--state-dir", [&](const std::string& path) { options.state_directory = weir::rocksdb_in(path); },
      "Keep the state in RocksDB in this folder, and not in memory.");
  example::program::add_size(totals.flags, "--state-memory", options.state_memory, "256MiB if absent.");
  example::program::add_duration(totals.flags, "--checkpoint-period", options.checkpoint_period, "1s if absent.");
  totals.flags.add_flag("--rebuild", options.rebuild, "Work out state that the store lacks, and repeat no output.");
  totals.flags.add_option("--output", output, "Write each record's key and running total to this topic, exactly once.");
  totals.flags.add_option("--dead-letter-topic", totals.options.dead_letter_topic, "For records that it cannot add.");
  totals.flags.add_option("--listen", listen, "Let other nodes do the sums; they join at this HOST:PORT.");
  totals.flags.add_option("--join", join, "Be such a node. It needs no other flag.")->excludes("--listen");
  totals.flags.add_option("--control-listen", control, "Take the commands and queries of weir ctl at this HOST:PORT.");
  totals.add_tls_flags(totals.flags);

  return totals.run(argc, argv, [&](caf::actor_system& system) -> weir::expected<void> {
    const weir::region region{options};
    const auto sums = region.input<std::string, std::int64_t>().per_key<std::int64_t>(
        {.name = "totals", .is_remote = !(listen + join).empty()}, add_up);
    if (!output.empty())
      sums.to_topic(output);
    if (!join.empty())
      return totals.wait_for(weir::join_region(system, {.address = join}, region));

    const auto running = weir::spawn_region(system, totals.options, region);
    if (!running)
      return weir::fail(running.error());
    auto outcome = listen.empty() ? weir::expected<void>{} : running->listen(listen).map(example::say_port);
    if (outcome && !control.empty())
      outcome = weir::publish(running->actor(), control).map(example::say_port);
    outcome = outcome.and_then([&] { return totals.wait_for(*running); });
    if (!outcome || !totals.options.until_end)
      return outcome;
    return weir::checkpoints::open(options.store, totals.options.group_id).and_then([&](const auto& store) {
      return print_totals(store, running->status());
    });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
