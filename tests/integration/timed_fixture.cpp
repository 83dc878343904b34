// SPDX-License-Identifier: Apache-2.0
#include "timed_fixture.hpp"

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/kafka/key_hashes.hpp>
#include <weir/testing/timed_rig.hpp>

namespace weir::test {

namespace {

std::string without_padding(const std::string& value) {
  return value.substr(0, value.find(' '));
}

std::string merchant_of(const text_record& next) {
  return next.value.value().substr(0, next.value->find(':'));
}

std::string describe_late(const text_record& next) {
  return "late " + without_padding(next.value.value());
}

std::string describe_pair(const std::string& first, const std::string* second) {
  return without_padding(first) + '+' + (second ? without_padding(*second) : "nothing");
}

void list_record(const text_record& next, std::string& list) {
  list += without_padding(next.value.value()) + ',';
}

results_by_key group_by_key(const std::vector<text_record>& records) {
  results_by_key all;
  for (const auto& next : records)
    all[next.key.value()].push_back(next.value.value() + " at " +
                                    std::to_string(next.timestamp.value().time_since_epoch().count()));
  return all;
}

} // namespace

std::int64_t hour_of_yesterday() {
  static const timestamp hour = std::chrono::floor<std::chrono::hours>(std::chrono::system_clock::now()) - 24h;
  return hour.time_since_epoch().count();
}

timed_fixture::timed_fixture(graph_kind chosen, std::int32_t partitions, property_map producer)
    : fixture{std::move(producer)}, kind{chosen}, left{kafka.create_topic(partitions, unique_name("left"))},
      right{kafka.create_topic(partitions, unique_name("right"))}, output{kafka.create_topic(1)} {
  partition_count = partitions;
}

void timed_fixture::add(std::int64_t count) {
  for (const auto end = added + count; added < end; ++added) {
    const auto key = "key" + std::to_string(random() % (8 * static_cast<std::size_t>(partition_count)));
    const auto value = "merchant" + std::to_string(random() % 12) + ':' + std::to_string(added);
    const auto behind = added % 37 == 36 ? 30'000 : static_cast<std::int64_t>(random() % 2000);
    (added % 3 == 0 ? right : left)
        .records.push_back({value, key, detail::kafka::partition_by_murmur2(key, partition_count),
                            hour_of_yesterday() + 100 * added - behind});
  }
}

void timed_fixture::add_heartbeats() {
  for (auto* to : {&left, &right})
    for (std::int32_t partition = 0; partition < partition_count; ++partition)
      to->records.push_back({std::nullopt, std::nullopt, partition, hour_of_yesterday() + 3'600'000});
}

std::vector<input> timed_fixture::take_unsent(input_log& from) const {
  std::vector<input> unsent;
  for (; from.sent < from.records.size(); ++from.sent)
    if (auto& next = unsent.emplace_back(from.records[from.sent]); next.value)
      next.value->append(padding, ' ');
  return unsent;
}

void timed_fixture::feed(std::int64_t count) {
  add(count);
  send(left);
  send(right);
}

void timed_fixture::feed_heartbeats() {
  add_heartbeats();
  feed(0);
}

text_stream timed_fixture::add_inputs(const region& graph) const {
  const auto first = graph.stream_of<std::string, std::string>(left.topic, {.max_delay = max_delay});
  const auto second = graph.stream_of<std::string, std::string>(right.topic, {.max_delay = max_delay});
  if (kind == graph_kind::merge)
    return first.merge(second);
  if (kind == graph_kind::rekey)
    return first.merge(second).rekey("first", merchant_of);
  const auto moved = first.rekey("first", merchant_of);
  const auto joined = moved.left_join({"pairs"}, second.rekey("second", merchant_of), within(1s, 2s), describe_pair);
  joined.late().map(describe_late).to_topic(output);
  joined.other_late().map(describe_late).to_topic(output);
  joined.to_topic(output);
  return static_cast<const text_stream&>(joined);
}

void timed_fixture::add_windows(const text_stream& records) const {
  const auto windows =
      records.per_window<std::string>({.name = "lists", .workers = workers}, tumbling(window_size), list_record);
  windows.results().to_topic(output);
  windows.late().map(describe_late).to_topic(output);
}

region timed_fixture::make_graph(const region_options& given) const {
  region graph{given};
  add_windows(add_inputs(graph));
  return graph;
}

expected<void> timed_fixture::run_to_end() {
  options.until_end = true;
  const auto running = try_region();
  options.until_end = false;
  if (!running)
    return fail(running.error());
  AWAIT(running->status().state == consumer_state::ended);
  return running->wait();
}

std::string timed_fixture::rekey_topic() const {
  return detail::rekey_topic_name(options.group_id, settings.name.empty() ? options.group_id : settings.name, "first");
}

results_by_key timed_fixture::wanted() const {
  testing::timed_rig rig{make_graph({}),
                         {.partitions = partition_count, .consumer = {.logger = log_capture{}.logger()}}};
  for (const auto* from : {&left, &right}) {
    std::vector<outgoing<std::string, std::string>> records;
    records.reserve(from->records.size());
    for (const auto& next : from->records)
      records.push_back({.key = next.key,
                         .value = next.value,
                         .partition = next.partition,
                         .timestamp = timestamp{std::chrono::milliseconds{next.timestamp}}});
    rig.send(from->topic, std::move(records));
  }
  rig.settle();
  return group_by_key(rig.written<std::string, std::string>(output));
}

void timed_fixture::check_output(const results_by_key& results) {
  BOOST_REQUIRE(!results.empty());
  std::size_t count = 0;
  for (const auto& [key, values] : results)
    count += values.size();
  const sink receiver{system};
  const auto reader =
      must(spawn_consumer<std::string, std::string>(system, {.brokers = kafka.address(),
                                                             .topics = {output},
                                                             .start_position = start_position::beginning,
                                                             .broker_timeout = 30s,
                                                             .logger = log_capture{}.logger()}));
  reader.deliver_to(receiver.handle());
  BOOST_TEST(eventually([&] { return receiver.count() >= count; }), receiver.count() << " of " << count << " results");
  auto written = group_by_key(read_topic(output));
  for (const auto& [key, values] : results) {
    BOOST_TEST_INFO("the key " << key);
    BOOST_TEST_REQUIRE(written[key] == values, boost::test_tools::per_element());
  }
  BOOST_TEST_REQUIRE(written.size() == results.size());
}

partition_status status_of(const consumer_base& consumer, const topic_partition& source) {
  const auto all = consumer.status().partitions;
  const auto found = std::ranges::find(all, source, &partition_status::source);
  return found == all.end() ? partition_status{} : *found;
}

bool all_tasks_await(const consumer_base& consumer, const std::string& topic) {
  const auto all = consumer.status().tasks;
  return !all.empty() && std::ranges::all_of(all, [&topic](const task_status& next) {
    return next.awaited.topic == topic && next.detail.starts_with("its clock waits for");
  });
}

} // namespace weir::test
