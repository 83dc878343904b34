// SPDX-License-Identifier: Apache-2.0
#include "totals_fixture.hpp"

namespace weir::test {

std::string int64_bytes(std::int64_t value) {
  std::string bytes;
  must(codec<std::int64_t>::encode(value, bytes));
  return bytes;
}

totals_fixture::totals_fixture(property_map producer) : fixture{std::move(producer)} {
  make_topic(4);
  if (kafka.mock())
    options.partitions = {0, 1, 2, 3};
}

void totals_fixture::feed(std::int64_t count) {
  std::vector<input> records;
  for (auto next = fed.load(); next < fed + count; ++next) {
    const auto key = "key" + std::to_string(next % 12);
    records.push_back({int64_bytes(next + 1), key, static_cast<std::int32_t>(next % 4)});
    running_totals[key].push_back(wanted[key] += next + 1);
  }
  kafka.produce(topic, records);
  fed += count;
}

std::vector<std::string> totals_fixture::totals_command(const std::vector<std::string>& more) const {
  auto words = example_words("totals", {"--store", settings.store.text, "--checkpoint-period", "50ms"});
  if (!output.empty())
    words.insert(words.end(), {"--output", output, "-X", "transaction.timeout.ms=5000"});
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

namespace {

offsets last_checkpoints(const region_options& region) {
  offsets last(4);
  for (const auto& next : checkpoints::open(region.store, region.name)
                              .and_then(&checkpoints::list)
                              .value_or(std::vector<checkpoint_info>{}))
    if (!next.is_prepared && !next.source.topic.empty() && next.source.partition < 4) // Only these are fed.
      last.at(static_cast<std::size_t>(next.source.partition)) = next.next.value;
  return last;
}

} // namespace

std::int64_t totals_fixture::checkpointed() const {
  const auto last = last_checkpoints(settings);
  return std::accumulate(last.begin(), last.end(), std::int64_t{});
}

void totals_fixture::await_progress() const {
  const auto mark = fed / 4 + 6; // A feed may be under way.
  AWAIT(std::ranges::min(last_checkpoints(settings)) > mark);
}

totals totals_fixture::stored(const std::string& stage) const {
  const auto store = open_store();
  std::set<topic_partition> sources;
  for (const auto& next : must(store.list()))
    sources.insert(next.source);
  totals found;
  for (const auto& source : sources)
    for (const auto& state : must(store.read(source)))
      if (state.stage == stage)
        found[state.key.value_or("")] += must(from_bytes<std::int64_t>(state.bytes));
  return found;
}

void totals_fixture::check_exact() {
  AWAIT(checkpointed() == fed);
  BOOST_CHECK(stored() == wanted);
  if (output.empty())
    return;
  std::map<std::string, offsets> written;
  // An open transaction of a dead process hides what follows it, until Kafka aborts it.
  AWAIT(std::ssize(read_topic(output)) >= fed);
  for (const auto& next : read_topic(output))
    must(codec<std::int64_t>::decode(*next.value, written[*next.key].emplace_back()));
  BOOST_CHECK(written == running_totals);
}

} // namespace weir::test
