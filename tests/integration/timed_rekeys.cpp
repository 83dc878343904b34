// SPDX-License-Identifier: Apache-2.0
// The topic of a rekey: how it is made, read and trimmed, and what happens when others change it.
#include "support/restricted_user.hpp"
#include "timed_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct rekeying : timed_fixture {
  explicit rekeying(std::int32_t partitions = 1, property_map producer = {})
      : timed_fixture{graph_kind::rekey, partitions, std::move(producer)} {}

  /// The first offset of the rekey topic's first partition, and its end.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> rekey_bounds() const {
    std::pair<std::int64_t, std::int64_t> found{-1, -1};
    rd_kafka_query_watermark_offsets(client.get(), rekey_topic().c_str(), 0, &found.first, &found.second, 10'000);
    return found;
  }

  /// Replaces all settings of the rekey topic.
  void configure_rekey_topic(const property_map& wanted) const {
    auto* resource = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, rekey_topic().c_str());
    for (const auto& [name, value] : wanted)
      rd_kafka_ConfigResource_set_config(resource, name.c_str(), value.c_str());
    const detail::kafka::queue_ptr replies{rd_kafka_queue_new(client.get())};
    rd_kafka_AlterConfigs(client.get(), &resource, 1, nullptr, replies.get());
    rd_kafka_ConfigResource_destroy(resource);
    const detail::kafka::event_ptr reply{rd_kafka_queue_poll(replies.get(), 60'000)};
    BOOST_REQUIRE(reply && rd_kafka_event_error(reply.get()) == RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  detail::kafka::client_ptr client = must(detail::kafka::make_client(
      RD_KAFKA_CONSUMER, must(detail::kafka::make_conf({{"bootstrap.servers", kafka.address()}}))));
};

} // namespace

BOOST_AUTO_TEST_SUITE(timed_rekeys)

BOOST_AUTO_TEST_CASE(the_topic_is_created_to_keep_all_records_and_refused_once_kafka_may_delete_some) {
  rekeying own{2};
  own.feed(200);
  must(own.run_to_end());
  const auto described = run({"weir", "topics", "describe", own.rekey_topic(), "-b", own.kafka.address()}).output;
  BOOST_TEST(contains(described, "segment.bytes"));
  BOOST_TEST(own.kafka.replicas_of({own.rekey_topic(), 1}).in_sync == 1);
  BOOST_TEST(own.kafka.replicas_of({own.rekey_topic(), 2}).leader == -1);
  for (const auto& [name, value] :
       property_map{{"cleanup.policy", "compact"}, {"retention.bytes", "1000000000"}, {"retention.ms", "864000000"}}) {
    own.configure_rekey_topic({{name, value}, {"retention.ms", "-1"}});
    AWAIT(fails_with(own.try_region(), errc::invalid_option, std::string{value}.append(" as ").append(name)));
  }
  own.configure_rekey_topic({{"retention.ms", "-1"}});
  own.feed_heartbeats();
  AWAIT(own.run_to_end().has_value());
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(trimming_keeps_what_the_checkpoints_need_and_is_not_taken_for_a_changed_log) {
  for (const auto chosen : {fetcher::direct, fetcher::librdkafka}) {
    BOOST_TEST_INFO_SCOPE("fetcher " << static_cast<int>(chosen));
    rekeying own;
    own.options.fetcher = chosen;
    own.options.metadata_refresh = 100ms;
    own.settings.kept_checkpoints = 1;
    for (int round = 0; round < 2; ++round) {
      const auto running = own.spawn_timed();
      own.feed(200);
      own.check_exact();
      AWAIT(own.rekey_bounds().first >= own.rekey_bounds().second - 1); // A transaction's marker may stay.
      BOOST_TEST(holds_for(300ms, [&] { return running.status().counters.replaced_logs == 0; }));
      must(running.apply(reset_request{}));
      must(running.stop());
    }
    own.feed_heartbeats();
    must(own.run_to_end());
    own.check_exact();
  }
}

BOOST_AUTO_TEST_CASE(a_reader_whose_senders_are_far_apart_goes_back_for_what_it_could_not_hold) {
  for (const auto chosen : {fetcher::direct, fetcher::librdkafka}) {
    BOOST_TEST_INFO_SCOPE("fetcher " << static_cast<int>(chosen));
    rekeying own{2, {{"batch.size", "16384"}}};
    own.options.fetcher = chosen;
    own.options.memory_budget = 512U << 10U;
    own.options.properties["fetch.wait.max.ms"] = "10"; // Each reading waits for the fetch under way.
    own.settings.checkpoint_period = 250ms;
    own.padding = 4000;
    own.add(400);
    own.add_heartbeats();
    own.send(own.left);
    auto ahead = own.take_unsent(own.right);
    auto behind = ahead;
    std::erase_if(ahead, [](const input& next) { return next.partition == 1; });
    std::erase_if(behind, [](const input& next) { return next.partition == 0; });
    own.kafka.produce(own.right.topic, ahead);
    const auto running = own.spawn_timed();
    // It has read several times its memory of the first sender, and has handled none of that.
    AWAIT(status_of(running, {own.right.topic, 0}).checkpointed.value >= std::ssize(ahead) - 1 &&
          status_of(running, {own.rekey_topic(), 0}).lag == 0);
    BOOST_TEST(status_of(running, {own.rekey_topic(), 0}).checkpointed.value == 0);
    own.kafka.produce(own.right.topic, behind);
    own.check_exact();
  }
}

BOOST_AUTO_TEST_CASE(a_lost_store_and_a_deleted_topic_are_refused_and_another_name_starts_anew) {
  rekeying own;
  own.feed(200);
  must(own.run_to_end());
  const auto store = std::exchange(own.settings.store, own.files.path() + "/empty.db");
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "this store has no checkpoint of its senders"));
  own.settings.store = store;
  own.kafka.delete_topic(own.rekey_topic());
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, own.rekey_topic() + " has been deleted"));
  own.settings.name = "second";
  own.output = own.kafka.create_topic(1);
  must(own.run_to_end());
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(a_topic_that_is_deleted_under_a_running_region_stops_it) {
  rekeying own;
  own.options.metadata_refresh = 100ms;
  own.feed(200);
  const auto running = own.spawn_timed();
  own.check_exact();
  own.kafka.delete_topic(own.rekey_topic());
  AWAIT(running.status().state == consumer_state::ended);
  BOOST_TEST(fails_with(running.wait(), errc::checkpoint_mismatch, "give the region another name"));
}

BOOST_AUTO_TEST_CASE(a_foreign_record_stops_the_region_or_becomes_one_dead_letter) {
  rekeying own;
  own.feed(200);
  must(own.run_to_end());
  own.kafka.produce(own.rekey_topic(), {{"a stranger's", "key"}});
  own.feed(200);
  BOOST_TEST(fails_with(own.run_to_end(), errc::record_failed, "no task of the region has written it"));
  own.options.dead_letter_topic = own.kafka.create_topic(1);
  must(own.run_to_end());
  own.feed_heartbeats();
  must(own.run_to_end());
  own.check_exact();
  const auto letters = own.read_topic(own.options.dead_letter_topic);
  BOOST_CHECK(letters.size() == 1 && letters[0].value == "a stranger's");
}

BOOST_AUTO_TEST_CASE(unread_records_that_are_deleted_by_hand_stop_the_region_at_each_start) {
  rekeying own;
  own.feed(200);
  const auto running = own.spawn_timed();
  own.check_exact();
  must(running.pause({{own.rekey_topic(), 0}}));
  const auto before = status_of(running, {own.left.topic, 0}).checkpointed;
  own.feed(200);
  AWAIT(status_of(running, {own.left.topic, 0}).checkpointed > before + 100);
  must(running.stop());
  AWAIT((own.kafka.delete_records({own.rekey_topic(), 0}, RD_KAFKA_OFFSET_END),
         own.rekey_bounds().first == own.rekey_bounds().second));
  for (int start = 0; start < 2; ++start)
    BOOST_TEST(fails_with(own.run_to_end(), errc::offset_out_of_range, "give the region another name"));
}

BOOST_AUTO_TEST_CASE(commands_that_would_lose_or_repeat_its_records_are_refused) {
  rekeying own;
  own.feed(200);
  const auto running = own.spawn_timed();
  own.check_exact();
  BOOST_TEST(fails_with(running.seek({own.rekey_topic(), 0}, place::end()), errc::invalid_command, own.rekey_topic()));
  BOOST_TEST(fails_with(running.apply(reset_to_initial_request{}), errc::invalid_command, "another name"));
  own.feed_heartbeats();
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(it_needs_the_documented_rights_and_each_missing_one_is_named) {
  rekeying own{1, {{"bootstrap.servers", address_in("-secure")}}};
  restricted_user user{"erin"};
  own.options.brokers.clear();
  own.options.properties.merge(user.properties());
  own.settings.kept_checkpoints = 1;
  const auto prefix = own.options.group_id + "-*";
  const right to_delete{right::operation_kind::remove, right::resource_kind::topic, prefix};
  user.grant({may::read_topic(own.left.topic), may::read_topic(own.right.topic), may::write_topic(own.output),
              may::read_group(own.options.group_id), may::write_transactional_id(own.options.group_id + "-weir-*")});
  own.feed(200);
  for (const auto& missing : {may::describe_topic(prefix), may::create_topic(prefix),
                              may::describe_topic_configs(prefix), may::write_topic(prefix), may::read_topic(prefix)}) {
    const auto name = to_string(missing);
    BOOST_TEST_INFO_SCOPE("without " << name);
    const auto refusal = own.run_to_end();
    BOOST_TEST(fails_with(refusal, errc::denied, own.rekey_topic()));
    BOOST_TEST(fails_with(refusal, errc::denied, name.substr(0, name.find(' '))));
    user.grant({missing});
  }
  const auto running = own.spawn_timed();
  own.check_exact();
  AWAIT(own.log.has("Delete on the topic '" + own.rekey_topic() + "'"));
  BOOST_TEST(own.rekey_bounds().first == 0);
  user.grant({to_delete});
  AWAIT(own.rekey_bounds().first > 0);
}

BOOST_AUTO_TEST_SUITE_END()
