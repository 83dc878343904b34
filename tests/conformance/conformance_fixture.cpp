// SPDX-License-Identifier: Apache-2.0
#include "conformance_fixture.hpp"

#include <algorithm>
#include <iostream>
#include <list>

namespace weir::test {

namespace {

std::unique_ptr<writer> make_chosen_writer(const std::string& brokers) {
  const auto& program = boost::unit_test::framework::master_test_suite();
  if (program.argc == 1)
    return make_librdkafka_writer(brokers);
  return make_program_writer({program.argv + 1, program.argv + program.argc}, brokers);
}

} // namespace

conformance_fixture::conformance_fixture() : writer_{make_chosen_writer(kafka.address())} {
  for (const auto& [level, name] :
       {std::pair{isolation::read_committed, "read_committed"}, {isolation::read_uncommitted, "read_uncommitted"}}) {
    auto conf = must(detail::kafka::make_conf(
        {{"bootstrap.servers", kafka.address()}, {"isolation.level", name}, {"log_level", "2"}}));
    observers_[level] = must(detail::kafka::make_client(RD_KAFKA_CONSUMER, std::move(conf)));
  }
}

written_log conformance_fixture::make_log(const std::string& name, property_map config) {
  config.insert({{"retention.ms", "-1"}, {"max.message.bytes", "16000000"}});
  return {kafka.create_topic(1, unique_name(name), 1, config)};
}

std::string conformance_fixture::open_producer(const std::string& codec, bool is_transactional) {
  auto name = unique_name(codec);
  writer_->open(name, codec, is_transactional);
  if (is_transactional)
    transactional_.insert(name);
  return name;
}

void conformance_fixture::write(written_log& log, const std::string& producer, const std::vector<input>& records) {
  const bool is_transactional = transactional_.contains(producer);
  if (is_transactional && in_transaction_.insert(producer).second)
    writer_->begin(producer);
  writer_->write(producer, log.topic, records);
  log.append(records, is_transactional ? producer : "");
}

void conformance_fixture::end_transaction(written_log& log, const std::string& producer, bool commit) {
  in_transaction_.erase(producer);
  writer_->end(producer, commit);
  log.end_transaction(producer, commit);
  await_ends(log); // The marker comes after the answer, and the next write must not overtake it.
}

void conformance_fixture::await_ends(const written_log& log) const {
  for (const auto& observer : observers_) {
    std::int64_t low = 0;
    std::int64_t high = 0;
    AWAIT(!rd_kafka_query_watermark_offsets(observer.second.get(), log.topic.c_str(), 0, &low, &high, 1000) &&
          low == log.beginning && high == log.readable_end(observer.first));
  }
}

std::string conformance_fixture::make_bytes(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size)
    bytes.append(dice_() % 4 == 0 ? 1 + dice_() % 60 : 1, static_cast<char>(dice_() % 256));
  bytes.resize(size);
  return bytes;
}

std::vector<input> conformance_fixture::make_records(std::size_t count) {
  // A length takes a second byte from 64 on.
  const auto make_field = [this](std::size_t kind) -> std::optional<std::string> {
    if (kind % 4 == 0)
      return std::nullopt;
    return make_bytes(std::array<std::size_t, 4>{0, 0, 62 + dice_() % 4, dice_() % 400}.at(kind % 4));
  };
  std::vector<input> records;
  for (std::size_t index = 0; index < count; ++index) {
    const auto kind = index + 2; // So that even a few records have bytes to compress.
    input next{.value = make_field(kind),
               .key = make_field(kind / 4 + 2),
               .timestamp = base_timestamp + static_cast<std::int64_t>(dice_() % 200'000)};
    for (auto headers = dice_() % 4; headers > 0; --headers)
      next.headers.push_back({std::array{"", "name", "größe"}.at(dice_() % 3), make_field(dice_())});
    records.push_back(std::move(next));
  }
  return records;
}

consumer_options conformance_fixture::options_for(const std::vector<written_log>& logs) const {
  // Each start waits for the fetch under way, and there are hundreds of starts.
  consumer_options options{.brokers = kafka.address(),
                           .properties = {{"fetch.wait.max.ms", "20"}, {"fetch.error.backoff.ms", "10"}}};
  for (const auto& log : logs)
    options.topics.push_back(log.topic);
  return options;
}

void conformance_fixture::compare_from(const std::vector<written_log>& logs, const offsets& starts) const {
  for (const auto& log : logs)
    await_ends(log);
  std::list<fetcher_pair> pairs;
  for (const auto level : {isolation::read_committed, isolation::read_uncommitted}) {
    auto options = options_for(logs);
    pairs.emplace_back(options, level);
    options.properties["max.partition.fetch.bytes"] = "1000";
    pairs.emplace_back(options, level);
  }
  std::size_t readings = 0;
  std::size_t records = 0;
  for (const auto from : starts) {
    std::vector<std::pair<fetcher_pair*, const written_log*>> started;
    for (auto& pair : pairs) {
      for (const auto& log : logs) {
        if (from > log.readable_end(pair.level) && from <= log.end)
          continue; // Behind an open transaction there is nothing to report, until it ends.
        pair.start(log.source(), from);
        started.emplace_back(&pair, &log);
      }
    }
    const auto is_over = [](const auto& next) { return next.first->poll_until_over(*next.second); };
    // If the time runs out, the comparison says which fetcher is stuck, and where.
    eventually([&] { return std::ranges::count_if(started, is_over) == std::ssize(started); });
    for (const auto& [pair, log] : started)
      records += pair->compare(*log);
    readings += started.size();
  }
  std::cout << "Compared " << readings << " readings of each fetcher, with " << records << " records\n" << std::flush;
}

bool has_batch_in(const written_log& log, std::size_t codec) {
  return std::ranges::any_of(batches_of(log.topic),
                             [codec](const stored_batch& next) { return next.codec == codec && next.count > 1; });
}

} // namespace weir::test
