// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/protocol/type_ids.hpp>

#include <caf/all.hpp>

using namespace weir;
using namespace weir::test;

namespace {

struct node {
  static caf::actor_system_config& prepare(caf::actor_system_config& target) {
    register_types(target);
    return target;
  }

  /// Sends a value through the serialisation that CAF uses between nodes.
  template <class T>
  T round_trip(T value) {
    auto sent = caf::make_message(std::move(value));
    caf::binary_serializer::container_type bytes;
    caf::binary_serializer writer{system, bytes};
    std::ignore = writer.apply(sent);
    caf::message received;
    caf::binary_deserializer reader{system, bytes.data(), bytes.size()};
    std::ignore = reader.apply(received);
    BOOST_REQUIRE(received.match_elements<T>());
    return received.get_as<T>(0);
  }

  caf::actor_system_config config;
  caf::actor_system system{prepare(config)};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(messages, node)

BOOST_AUTO_TEST_CASE(a_batch_crosses_packed_and_is_decoded_on_arrival) {
  const detail::packed_batch packed{
      {"t", 1}, epoch{2}, 3, std::make_shared<detail::record_block>(block_of({4}, "\1\2\3\4")), {}};
  const auto received = round_trip(batch<blob, std::int32_t>{packed, nullptr});
  BOOST_CHECK(received.source() == packed.source && received.epoch() == packed.epoch);
  BOOST_CHECK(received.begin()->value == 0x01020304);
}

BOOST_AUTO_TEST_CASE(requests_and_events_keep_their_fields) {
  BOOST_TEST(round_trip(commit_request{5ms}).timeout.count() == 5);
  BOOST_TEST(round_trip(stop_request{6ms}).timeout.count() == 6);
  round_trip(status_request{});
  const auto event = round_trip(assignment_event{assignment_change::deleted, {{"t", 1}}});
  BOOST_CHECK(event.change == assignment_change::deleted && event.partitions == (partition_list{{"t", 1}}));
  const offset_map starts{{{"t", 1}, {2}}};
  BOOST_CHECK(round_trip(start_offsets{starts}).offsets == starts);
}

BOOST_AUTO_TEST_CASE(commands_keep_their_fields) {
  const std::vector<std::string> topics{"a", "b"};
  const partition_list targets{{"t", 1}, everything()};
  const std::vector<partition_place> places{{{"t", 1}, place::at(offset{5})}, {{"u", 2}, place::at(timestamp{6ms})}};
  const std::vector<partition_range> ranges{{{"t", 1}, place::beginning(), place::committed()}};
  const std::map<std::string, std::string> properties{{"sasl.password", "p"}};
  const auto added = round_trip(subscribe_request{topics, "p"});
  BOOST_CHECK(added.topics == topics && added.pattern == "p");
  const auto removed = round_trip(unsubscribe_request{topics, "p"});
  BOOST_CHECK(removed.topics == topics && removed.pattern == "p");
  BOOST_CHECK(round_trip(assign_request{places}).partitions == places);
  BOOST_CHECK(round_trip(unassign_request{targets}).partitions == targets);
  BOOST_CHECK(round_trip(pause_request{targets}).targets == targets);
  BOOST_CHECK(round_trip(resume_request{{}}).targets.empty());
  BOOST_CHECK(round_trip(seek_request{places}).targets == places);
  BOOST_CHECK(round_trip(replay_request{ranges}).ranges == ranges);
  BOOST_TEST(round_trip(rate_limit_request{0.5}).records_per_second == 0.5);
  const auto moved = round_trip(update_brokers_request{"h:1", place::end()});
  BOOST_CHECK(moved.brokers == "h:1" && moved.start == place::end());
  BOOST_CHECK(round_trip(update_credentials_request{properties}).properties == properties);
  round_trip(brokers_request{});
  BOOST_TEST(round_trip(skip_request{{"t", 1}, {7}}).at.value == 7);
  BOOST_TEST(round_trip(subscribe_request{.weights = {{"t", 3}}}).weights.at("t") == 3);
  BOOST_TEST(round_trip(set_weights_request{{{"t", 3}}}).weights.at("t") == 3);
  const auto live = round_trip(broker_list{"h:1", "id"});
  BOOST_CHECK(live.brokers == "h:1" && live.cluster_id == "id");
  BOOST_TEST(round_trip(json_request{"{}"}).text == "{}");
  const auto reply = round_trip(json_reply{true, "{}"});
  BOOST_CHECK(reply.ok && reply.text == "{}");
}

BOOST_AUTO_TEST_CASE(the_messages_of_regions_and_producers_keep_their_fields) {
  const offset_map places{{{"t", 1}, {2}}};
  const std::map<topic_partition, std::string> states{{{"t", 1}, "state"}};
  round_trip(checkpoint_request{});
  round_trip(reset_request{});
  round_trip(reset_to_initial_request{});
  round_trip(region_drain{});
  BOOST_CHECK(round_trip(region_checkpoint{places}).offsets == places);
  BOOST_CHECK(round_trip(saved_states{states}).states == states);
  const auto reset = round_trip(region_reset{{{"u", 3}}, places, states});
  BOOST_CHECK(reset.dropped == (partition_list{{"u", 3}}) && reset.offsets == places && reset.states == states);
  const auto records = record_set{}.add(outgoing<std::string, double>{"k", 1.0, "t", 2, timestamp{3ms}, {{"h", "v"}}});
  BOOST_CHECK(round_trip(records).bytes() == records.bytes() && round_trip(records).size() == 1);
  BOOST_CHECK(round_trip(delivery_report{{{1, {2}}}}).records.at(0) == (delivered{1, {2}}));
}

BOOST_AUTO_TEST_CASE(caf_prints_no_secret_of_a_command) {
  BOOST_TEST(contains(to_string(caf::make_message(subscribe_request{{"hunter2"}})), "hunter2"));
  BOOST_TEST(
      !contains(to_string(caf::make_message(update_credentials_request{{{"sasl.password", "hunter2"}}})), "hunter2"));
  BOOST_TEST(!contains(to_string(caf::make_message(json_request{"hunter2"})), "hunter2"));
}

BOOST_AUTO_TEST_CASE(status_keeps_its_fields) {
  const consumer_status status{
      "g",
      {{{"t", 1}, partition_state::rate_limited, "why", {2}, {3}, {4}, 5, 6, {7}, 8, {9}, true}},
      {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22},
      consumer_state::surplus,
      "because",
      2.5,
      {{"t", 3}},
      {{"t", 4}},
      {1, 2, 3, 4, 5, 6, 7, 8},
      {1, 2, 3, 4}};
  BOOST_CHECK(round_trip(status) == status);
}

BOOST_AUTO_TEST_CASE(errors_keep_their_code_and_message_inside_cafs) {
  BOOST_TEST(
      fails_with(expected<void>{fail(from_caf(system, to_caf({errc::timed_out, "late"})))}, errc::timed_out, "late"));
  BOOST_TEST(fails_with(expected<void>{fail(from_caf(system, caf::make_error(caf::sec::runtime_error)))},
                        errc::actor_failed, "runtime_error"));
}

BOOST_AUTO_TEST_SUITE_END()
