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

BOOST_AUTO_TEST_CASE(status_keeps_its_fields) {
  const consumer_status status{
      "g", {{{"t", 1}, partition_state::finished, "why", {2}, {3}, {4}, 5, 6}}, {1, 2, 3, 4, 5, 6, 7, 8, 9}};
  BOOST_CHECK(round_trip(status) == status);
}

BOOST_AUTO_TEST_CASE(errors_keep_their_code_and_message_inside_cafs) {
  BOOST_TEST(
      fails_with(expected<void>{fail(from_caf(system, to_caf({errc::timed_out, "late"})))}, errc::timed_out, "late"));
  BOOST_TEST(fails_with(expected<void>{fail(from_caf(system, caf::make_error(caf::sec::runtime_error)))},
                        errc::actor_failed, "runtime_error"));
}

BOOST_AUTO_TEST_SUITE_END()
