// SPDX-License-Identifier: Apache-2.0
// Three real brokers, which the tests kill.
#include "support/fixture.hpp"
#include "support/process.hpp"
#include "support/scratch_dir.hpp"
#include "support/sockets.hpp"

#include <weir/actors/producer.hpp>
#include <weir/config/values.hpp>

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

void run_kafka(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), std::filesystem::absolute("scripts/kafka"));
  arguments.insert(arguments.end(), {"--dir", kafka_dir("-cluster")});
  const auto result = run(arguments);
  BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
}

std::string broker_address(std::int32_t id) {
  return address_in("-cluster", "broker-" + std::to_string(id) + "/address");
}

std::string all_addresses() {
  return broker_address(1) + ',' + broker_address(2) + ',' + broker_address(3);
}

property_map healed_cluster() {
  run_kafka({"up", "--brokers", "3"});
  return {{"bootstrap.servers", all_addresses()}, {"enable.idempotence", "true"}};
}

struct cluster_fixture : fixture {
  cluster_fixture() : fixture{healed_cluster()} {
    options.brokers = broker_address(1);
    kafka.commit(unique_name("creates-the-offsets-topic"), {kafka.create_topic(1), 0}, 0);
    await_in_sync(offsets_partition);
  }

  void make_replicated(std::int32_t partitions, int replicas) {
    options.topics = {topic = kafka.create_topic(partition_count = partitions, unique_name("topic"), replicas)};
  }

  void await_in_sync(const topic_partition& source) const { AWAIT(kafka.replicas_of(source).in_sync == 3); }

  const topic_partition offsets_partition{"__consumer_offsets", 0}; ///< Its leader coordinates every group.
};

/// Adds records to each partition all the time.
class steady_load {
public:
  explicit steady_load(fixture& target)
      : running_{std::async(std::launch::async, [this, &target] {
          broker producer{{{"bootstrap.servers", all_addresses()}, {"enable.idempotence", "true"}}};
          for (; !stopping_; written_ += 5)
            producer.fill(target.topic, target.partition_count, 5);
        })} {}
  steady_load(const steady_load&) = delete;
  steady_load& operator=(const steady_load&) = delete;
  ~steady_load() { stopping_ = true; }

  [[nodiscard]] std::int64_t written() const { return written_; }

  std::int64_t finish() {
    stopping_ = true;
    running_.get();
    return written_;
  }

private:
  std::atomic<bool> stopping_ = false;
  std::atomic<std::int64_t> written_ = 0;
  std::future<void> running_;
};

bool is_committed_past(const consumer_base& consumer, std::size_t partitions, std::int64_t position) {
  const auto all = consumer.status().partitions;
  return all.size() == partitions &&
         std::ranges::all_of(all, [position](const auto& next) { return next.committed.value > position; });
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(failover, cluster_fixture)

BOOST_AUTO_TEST_CASE(killing_the_bootstrap_broker_a_leader_and_the_coordinator_under_load_loses_nothing) {
  make_replicated(3, 3);
  options.pollers = 2;
  options.commit_period = 100ms;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  steady_load load{*this};
  const std::array<std::function<std::int32_t()>, 3> victims{
      [] { return 1; }, [this] { return kafka.replicas_of({topic, 0}).leader; },
      [this] { return kafka.replicas_of(offsets_partition).leader; }};
  for (const auto& choose : victims) {
    AWAIT(is_committed_past(consumer, 3, 0));
    const auto victim = choose();
    run_kafka({"kill", std::to_string(victim)});
    const auto at_death = load.written() + 5;
    AWAIT(is_committed_past(consumer, 3, at_death));
    AWAIT(split_list(must(consumer.brokers()).brokers).size() == 2); // That takes a new client.
    run_kafka({"start", std::to_string(victim)});
    for (const auto& source : {topic_partition{topic, 0}, {topic, 1}, {topic, 2}, offsets_partition})
      await_in_sync(source);
  }
  const auto written = load.finish();
  AWAIT(is_done_at(consumer, offsets(3, written)));
  must(consumer.stop());
  for (std::int32_t partition = 0; partition < 3; ++partition)
    BOOST_CHECK(receiver.seen(partition) == range(0, written));
  CHECK_SAME(committed(), offsets(3, written));
}

BOOST_AUTO_TEST_CASE(with_one_replica_status_and_check_name_the_partition_and_delivery_resumes_with_its_broker) {
  make_replicated(3, 1);
  const auto replicated = kafka.create_topic(1, unique_name("topic"), 3);
  kafka.fill(topic, 3, 5);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 15);
  const auto victim = std::to_string(kafka.replicas_of({topic, 1}).leader);
  run_kafka({"kill", victim});
  const auto cause =
      topic + "[1] has no leader: its replication factor is 1, and broker " + victim + ", which has it, is down";
  AWAIT(consumer.status().partitions.at(1).detail == cause);
  BOOST_CHECK(consumer.status().partitions.at(1).state == partition_state::waiting_for_broker);
  kafka.produce(topic, {{.value = "others go on", .partition = 2}});
  AWAIT(receiver.count() == 16);
  const auto checked = run({"weir", "check", "-b", all_addresses(), "-t", topic, replicated, "--broker-timeout", "3s"});
  BOOST_TEST(checked.status == 1);
  BOOST_TEST(contains(checked.output, "problem: no leader for " + topic + "[1]"));
  BOOST_TEST(contains(checked.output, "warning: not all replicas of " + replicated + "[0] are in sync"));
  run_kafka({"start", victim});
  kafka.fill(topic, 3, 1);
  AWAIT(is_done_at(consumer, {6, 6, 7}));
  CHECK_SAME(receiver.seen(1), range(0, 6));
}

BOOST_AUTO_TEST_CASE(update_brokers_finds_a_cluster_whose_addresses_have_all_changed_and_keeps_uncommitted_positions) {
  make_replicated(2, 3);
  kafka.fill(topic, 2, 5);
  options.partitions = {0, 1};
  options.pollers = 2;
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(is_done_at(consumer, {5, 5}));
  run_kafka({"kill", "2"});
  run_kafka({"kill", "3"});
  AWAIT(kafka.replicas_of({topic, 0}).in_sync == 1);
  const auto checked = run({"weir", "check", "-b", broker_address(1), "-t", topic, "--broker-timeout", "3s"});
  BOOST_TEST(contains(checked.output, "problem: too few in-sync replicas for " + topic + "[0]"));
  run_kafka({"kill", "1"});
  for (const auto* id : {"1", "2", "3"})
    run_kafka({"start", id, "--port", "any"});
  broker moved{healed_cluster()};
  moved.fill(topic, 2, 5);
  // A coordinator that has just loaded may answer no read of offsets until something is written to it.
  moved.commit(unique_name("wakes-the-coordinator"), {topic, 0}, 0);
  BOOST_TEST(consumer.apply_json(R"({"action":"updateBrokers","brokers":")" + broker_address(2) + "\"}").text ==
             R"({"ok":true})");
  AWAIT(is_done_at(consumer, {10, 10}));
  CHECK_SAME(receiver.seen(0), range(0, 10));
  CHECK_SAME(receiver.seen(1), range(0, 10));
}

BOOST_AUTO_TEST_CASE(update_brokers_takes_the_live_list_under_load_and_repeats_nothing) {
  make_replicated(3, 3);
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  steady_load load{*this};
  AWAIT(receiver.count() > 100);
  BOOST_TEST(run({"weir", "brokers", "-b", broker_address(3)}).output == all_addresses() + '\n');
  must(consumer.apply(update_brokers_request{must(consumer.brokers()).brokers}));
  const auto written = load.finish();
  AWAIT(is_done_at(consumer, offsets(3, written)));
  for (std::int32_t partition = 0; partition < 3; ++partition)
    BOOST_CHECK(receiver.seen(partition) == range(0, written));
}

BOOST_AUTO_TEST_CASE(another_cluster_is_refused_unless_the_command_says_where_to_start_there) {
  make_replicated(1, 3);
  kafka.fill(topic, 1, 5);
  kafka.commit(options.group_id, {topic, 0}, 0);
  options.start_position = start_position::committed;
  options.properties["auto.offset.reset"] = "none";
  options.broker_timeout = 5s;
  broker other;
  const sink receiver{system};
  const listener events{system};
  const auto consumer = must(try_spawn());
  consumer.notify(events.handle());
  consumer.deliver_to(receiver.handle());
  const closed_port nobody;
  BOOST_TEST(fails_with(consumer.apply(update_brokers_request{nobody.address()}), errc::unreachable, "refused"));
  BOOST_TEST(fails_with(consumer.apply(update_brokers_request{other.address(), place::beginning()}),
                        errc::unknown_topic, topic));
  other.fill(other.create_topic(1, topic), 1, 8, "other");
  BOOST_TEST(
      fails_with(consumer.apply(update_brokers_request{other.address()}), errc::invalid_command, "is another cluster"));
  BOOST_TEST(fails_with(consumer.apply(update_brokers_request{other.address(), place::committed()}),
                        errc::offset_out_of_range, "has no offset to start at"));
  const auto mixed = run({"weir", "check", "-b", other.address() + ',' + broker_address(1), "-t", topic});
  BOOST_TEST(contains(mixed.output, "belongs to another cluster"));
  kafka.fill(topic, 1, 1);
  AWAIT(receiver.count() == 6);
  must(consumer.apply(update_brokers_request{other.address(), place::beginning()}));
  AWAIT(receiver.count() == 14);
  must(consumer.stop());
  CHECK_SAME(receiver.seen(), range(0, 6) + range(0, 8));
  CHECK_SAME(committed(), offsets{6});
  CHECK_SAME(other.committed(options.group_id, topic, 1), offsets{8});
  BOOST_TEST(contains(events.events(), "revoked 0, deleted 0, assigned 0"));
}

BOOST_AUTO_TEST_CASE(a_leaders_death_neither_loses_nor_doubles_nor_reorders_what_is_produced) {
  make_replicated(1, 3);
  const auto writer = must(spawn_producer(
      system,
      {.brokers = all_addresses(), .topic = topic, .linger = 0ms, .memory_budget = 64 << 10U, .logger = log.logger()}));
  std::atomic<std::int64_t> confirmed = 0;
  std::int64_t sent = 0;
  const auto victim = std::to_string(kafka.replicas_of({topic, 0}).leader);
  {
    const std::jthread load{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++sent)
        writer.submit(std::move(record_set{}.add(outgoing<std::string, std::string>{"k", std::to_string(sent)})),
                      [&confirmed](const auto& result) { confirmed += result ? 1 : 0; });
    }};
    AWAIT(confirmed > 1000);
    run_kafka({"kill", victim});
    const auto at_death = confirmed.load();
    AWAIT(confirmed > at_death + 1000);
  }
  must(writer.flush());
  run_kafka({"start", victim});
  offsets values;
  for (const auto& next : read_topic(topic))
    values.push_back(std::stoll(*next.value));
  BOOST_CHECK(values == range(0, sent));
}

BOOST_AUTO_TEST_CASE(a_sender_hears_that_too_few_replicas_are_in_sync) {
  make_replicated(3, 2);
  run_kafka({"kill", "3"});
  std::int32_t partition = 0;
  AWAIT(kafka.replicas_of({topic, partition = (partition + 1) % 3}).in_sync == 1);
  const outgoing<std::string, std::string> one{"k", "v", topic, partition};
  for (const auto retries : {std::optional<std::int64_t>{}, std::optional<std::int64_t>{0}}) {
    const auto writer = must(spawn_producer(
        system, {.brokers = options.brokers, .retries = retries, .delivery_timeout = 3s, .logger = log.logger()}));
    BOOST_TEST(fails_with(writer.send(one), errc::too_few_replicas, "sync"));
  }
}

BOOST_AUTO_TEST_CASE(a_region_with_output_goes_on_without_its_coordinator_and_ends_at_sigterm) {
  make_replicated(2, 3);
  const auto output = kafka.create_topic(1, unique_name("topic"), 3);
  const scratch_dir files;
  process member{example_words("totals", {"--store", files.path() + "/store.db", "--output", output,
                                          "--checkpoint-period", "50ms", "-X", "transaction.timeout.ms=5000"})};
  const std::string one{"\0\0\0\0\0\0\0\1", 8};
  kafka.fill(topic, 2, 5, one);
  AWAIT(committed() == offsets(2, 5));
  run_kafka({"kill", std::to_string(kafka.replicas_of(offsets_partition).leader)});
  kafka.fill(topic, 2, 5, one);
  AWAIT(read_topic(output).size() >= 20U);
  member.signal(SIGTERM);
  BOOST_TEST(member.finish().status == 0);
  BOOST_TEST(read_topic(output).size() == 20U);
}

BOOST_AUTO_TEST_CASE(the_command_describes_a_group_and_a_topic_while_a_broker_is_down_and_names_what_is_missing) {
  make_replicated(3, 1); // Each broker has one partition.
  const auto replicated = kafka.create_topic(1, unique_name("topic"), 3);
  kafka.fill(topic, 3, 5);
  for (std::int32_t partition = 0; partition < 3; ++partition)
    kafka.commit(options.group_id, {topic, partition}, 2);
  const auto victim = kafka.replicas_of(offsets_partition).leader;
  run_kafka({"kill", std::to_string(victim)});
  const auto says = [&](std::vector<std::string> line, const std::string& part) {
    line.insert(line.end(), {"-b", broker_address(victim % 3 + 1), "--broker-timeout", "3s"});
    const auto result = run(line);
    return result.status == 0 && result.output.find(part) != std::string::npos;
  };
  AWAIT(says({"weir", "groups", "describe", options.group_id}, "lag at least 6 in 3 partitions"));
  AWAIT(says({"weir", "groups", "describe", options.group_id}, "no leader, so the end and the lag are not known"));
  AWAIT(says({"weir", "topics", "describe", topic, "--format", "json"},
             R"("leader":null,"replicas":[)" + std::to_string(victim) + ']'));
  AWAIT(says({"weir", "topics", "list", "--format", "json"},
             replicated + R"(","partitions":1,"replicationFactor":3,"outOfSync":1,"leaderless":0})"));
}

BOOST_AUTO_TEST_SUITE_END()
