// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fixture.hpp"

#include <weir/runtime/kafka/version.hpp>

namespace weir::test {

/// A fixture for tests with several members of one consumer group.
struct group_fixture : fixture {
  /// Runs the scenario with each protocol, or checks that the librdkafka in use is refused for it.
  void with_each_protocol(const std::function<void()>& scenario) {
    const auto before = options;
    for (const auto& [protocol, since] : {std::pair{group_protocol::eager, detail::library_version{}},
                                          {group_protocol::cooperative, {2, 10, 1}},
                                          {group_protocol::consumer, {2, 12, 0}}}) {
      BOOST_TEST_INFO_SCOPE("protocol " << static_cast<int>(protocol));
      options = before;
      options.group_id = unique_name("group");
      options.group_protocol = protocol;
      if (protocol == group_protocol::consumer)
        options.properties.erase("heartbeat.interval.ms"); // The broker decides it.
      if (detail::kafka::loaded_version() >= since) {
        scenario();
      } else {
        options.topics = {"any"};
        options.control_input = false;
        BOOST_TEST(fails_with(try_spawn(), errc::unsupported, "needs librdkafka " + to_string(since)));
      }
    }
  }

  /// Waits until each member has half of the partitions.
  void await_balance(const consumer_base& first, const consumer_base& second) const {
    AWAIT(std::ssize(open_partitions(second)) * 2 == partition_count &&
          std::ssize(open_partitions(first)) * 2 == partition_count);
  }
};

} // namespace weir::test
