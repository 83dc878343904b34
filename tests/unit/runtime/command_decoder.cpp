// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/control/command_decoder.hpp>
#include <weir/runtime/control/reply.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;
using namespace std::string_literals;

namespace {

template <class Command>
Command decoded(std::string_view text) {
  return std::get<Command>(std::get<command>(must(decode_request(text))));
}

std::string nested(std::size_t depth) {
  return R"({"action":"ADD","topics":["t"],"x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + '}';
}

} // namespace

BOOST_AUTO_TEST_SUITE(command_documents)

BOOST_AUTO_TEST_CASE(the_operators_documents_are_read_in_any_letter_case_and_with_unknown_fields) {
  const std::vector<std::string> topics{"a", "b"};
  BOOST_CHECK(
      decoded<subscribe_request>(R"({"action":"aDd","topics":[{"topic":"a","x":1},{"topic":"b"}],"y":{}})").topics ==
      topics);
  BOOST_CHECK(
      decoded<unsubscribe_request>("\xef\xbb\xbf"s + R"({"action":"REMOVE","topics":["a","b"]})" + "\r").topics ==
      topics);
  const auto added = decoded<assign_request>(R"({"action":"ADD","topicPartitionOffsets":[
      {"topic":"t","partition":0,"offset":5}, {"topic":"t","partition":1,"offset":-1},
      {"topic":"t","partition":2,"offset":-2}, {"topic":"t","partition":3,"offset":-3}, {"topic":"t","partition":4}]})");
  BOOST_CHECK((added.partitions == std::vector<partition_place>{{{"t", 0}, place::at(offset{5})},
                                                                {{"t", 1}, place::end()},
                                                                {{"t", 2}, place::beginning()},
                                                                {{"t", 3}},
                                                                {{"t", 4}}}));
  const auto removed = decoded<unassign_request>(
      R"({"action":"REMOVE","topicPartitionOffsets":[{"topic":"t","partition":0,"offset":-77}]})");
  BOOST_CHECK((removed.partitions == partition_list{{"t", 0}}));
}

BOOST_AUTO_TEST_CASE(weirs_own_actions_are_read) {
  BOOST_TEST(decoded<subscribe_request>(R"({"action":"ADD","pattern":"a.*"})").pattern == "a.*");
  BOOST_CHECK(decoded<pause_request>(R"({"action":"PAUSE"})").targets == partition_list{everything()});
  BOOST_CHECK((decoded<resume_request>(R"({"action":"resume","topics":["t"]})").targets ==
               partition_list{{"t", all_partitions}}));
  const auto seek = decoded<seek_request>(R"({"action":"SEEK","offset":"beginning","topics":["a"],
      "topicPartitionOffsets":[{"topic":"b","partition":1,"time":"1970-01-01T00:00:01Z"}]})");
  BOOST_CHECK((seek.targets == std::vector<partition_place>{{{"a", all_partitions}, place::beginning()},
                                                            {{"b", 1}, place::at(timestamp{1s})}}));
  BOOST_CHECK((decoded<replay_request>(R"({"action":"REPLAY","offset":3,"untilTime":7})").ranges ==
               std::vector<partition_range>{{everything(), place::at(offset{3}), place::at(timestamp{7ms})}}));
  BOOST_TEST(decoded<rate_limit_request>(R"({"action":"rateLimit","recordsPerSecond":0.5})").records_per_second == 0.5);
  BOOST_TEST(
      decoded<set_weights_request>(R"({"action":"SET_WEIGHTS","topics":[{"topic":"t","weight":3}]})").weights.at("t") ==
      3);
  const auto moved =
      decoded<update_brokers_request>(R"({"action":"updateBrokers","brokers":["a:1","b:2"],"startPosition":"End"})");
  BOOST_CHECK(moved.brokers == "a:1,b:2" && moved.start == place::end());
  BOOST_TEST(
      decoded<update_credentials_request>(R"({"action":"update-credentials","properties":{"sasl.password":"p"}})")
          .properties.at("sasl.password") == "p");
  BOOST_CHECK(std::get<stop_request>(must(decode_request(R"({"action":"STOP","timeout":"2s"})"))).timeout == 2s);
  BOOST_CHECK(std::get<commit_request>(must(decode_request(R"({"action":"COMMIT"})"))).timeout == default_timeout);
  BOOST_CHECK(std::holds_alternative<status_request>(must(decode_request(R"({"action":"STATUS"})"))));
  BOOST_CHECK(std::holds_alternative<brokers_request>(must(decode_request(R"({"action":"BROKERS"})"))));
}

BOOST_AUTO_TEST_CASE(each_refusal_gives_its_reason) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "ends too early"},
      {R"({"action":"STOP"} x)", "goes wrong at byte 19"},
      {R"({"action":"STOP"})" + "\0x"s, "byte 18 is a NUL"},
      {"{\"action\":\"\xff\"}", "not valid JSON"},
      {"[]", "is a JSON array, not an object"},
      {"{}", "action is missing"},
      {R"({"action":7})", "action is not a string"},
      {R"({"action":"FLY\u001b"})", R"(the action 'FLY\u001b' is unknown)"},
      {R"({"action":"ADD"})", "none of topics"},
      {R"({"action":"ADD","topics":["a"],"topicPartitionOffsets":[{"topic":"a","partition":0}]})", "several of topics"},
      {R"({"action":"ADD","topics":[]})", "not a list with at least one entry"},
      {R"({"action":"ADD","topics":[{"topic":"a"},{}]})", "topics[1].topic is missing"},
      {R"({"action":"ADD","topicPartitionOffsets":[{"topic":"a"}]})", "partition is missing"},
      {R"({"action":"ADD","topicPartitionOffsets":[{"topic":"a","partition":4294967296}]})", "from 0 to 2147483647"},
      {R"({"action":"ADD","topicPartitionOffsets":[{"topic":"a","partition":0.5}]})", "not a whole number"},
      {R"({"action":"ADD","topicPartitionOffsets":[{"topic":"a","partition":0,"offset":-4}]})", "from -3 to"},
      {R"({"action":"SEEK","offset":18446744073709551615})", "from -3 to"},
      {R"({"action":"SEEK","offset":1e999})", "too large"},
      {R"({"action":"SEEK"})", "does not say where to go"},
      {R"({"action":"SEEK","offset":1,"time":2})", "cannot be combined"},
      {R"({"action":"SEEK","time":"2026-01-31T09:30:00"})", "with its zone"},
      {R"({"action":"SEEK","offset":0,"topic":"t"})", "the field topic is unknown"},
      {R"({"action":"PAUSE","topics":[{"topic":"t","partition":1}]})", "topics[0].partition is unknown"},
      {R"({"action":"RATE_LIMIT"})", "recordsPerSecond is missing"},
      {R"({"action":"STOP","timeout":5})", "not a duration"},
      {R"({"action":"UPDATE_BROKERS","brokers":"a:1","startPosition":"time"})", "startTime goes with"},
  };
  for (const auto& [text, reason] : refusals)
    BOOST_TEST(fails_with(decode_request(text), errc::invalid_command, reason));
}

BOOST_AUTO_TEST_CASE(size_and_nesting_are_taken_up_to_their_limits) {
  BOOST_TEST(succeeds(decode_request(nested(max_command_depth))));
  BOOST_TEST(fails_with(decode_request(nested(max_command_depth + 1)), errc::invalid_command, "more than 16 levels"));
  BOOST_TEST(succeeds(decode_request(R"({"action":"ADD","pattern":"\"[[[[[[[[[[[[[[[[[[[["})")));
  auto padded = nested(2);
  padded.resize(max_command_bytes, ' ');
  BOOST_TEST(succeeds(decode_request(padded)));
  BOOST_TEST(fails_with(decode_request(padded + ' '), errc::invalid_command, "longer than 1MiB"));
}

BOOST_AUTO_TEST_CASE(a_broken_document_shows_no_password) {
  const auto result = decode_request(R"({"action":"UPDATE_CREDENTIALS","properties":{"sasl.password":"hunter2)");
  BOOST_REQUIRE(!result);
  BOOST_TEST(!contains(result.error().message, "hunter2"));
}

BOOST_AUTO_TEST_CASE(a_reply_is_one_line_of_ascii) {
  BOOST_TEST(to_json_reply({}).text == R"({"ok":true})");
  BOOST_TEST(to_json_reply(fail(errc::fenced, "\n\xc2\x9b\xff")).text ==
             R"({"ok":false,"code":"fenced","error":"\n\u009b\ufffd"})");
  BOOST_TEST(to_json_reply(broker_list{"a:1", "id"}).text == R"({"ok":true,"brokers":"a:1","clusterId":"id"})");
  const consumer_status status{"g", {{{"t", 1}, partition_state::paused, "why", {3}, {2}, no_offset, 5, 6}}, {}};
  BOOST_TEST(contains(
      to_json_reply(status).text,
      R"("partitions":[{"topic":"t","partition":1,"state":"paused","detail":"why","position":3,"done":2,"committed":null,"lag":5,"bytes":6,"checkpointed":null,"pending":0,"until":null,"stalled":false}])"));
}

BOOST_AUTO_TEST_SUITE_END()
