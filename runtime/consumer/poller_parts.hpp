// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/desired_state.hpp>
#include <weir/runtime/consumer/environment.hpp>

namespace weir::detail {

class assignment;
class offset_policy;
class policy_effects;
struct poller_context;

/// What one poller starts with.
struct poller_parts {
  desired_state desired;
  std::size_t index = 0;
  bool is_successor = false; ///< Another poller had this index before.
  std::string awaited;       ///< Why the group could not admit the previous poller, if that ended it.
  dispatch_rules rules;
  std::size_t allowance = 0; ///< See `kafka::fetch_limits`.
  std::shared_ptr<waker> wakeup;
  std::unique_ptr<kafka::member> member;
  std::vector<std::unique_ptr<kafka::fetcher>> fetchers; ///< One for each level of priority.
  environment* outside = nullptr;
};

/// Chooses between group commits and a region's checkpoints, by the context's options.
std::unique_ptr<offset_policy> make_offset_policy(poller_context& context, assignment& partitions,
                                                  policy_effects& effects);

/// Says what happens to the records that a receiver does not handle.
ack_state::policy record_policy(const settings& options);

/// Makes a poller's clients, and does not wait for Kafka.
expected<poller_parts> make_poller_parts(const desired_state& desired, std::size_t index,
                                         environment& outside = real_environment());

/// Asks Kafka about the topics, and makes each poller's clients. The call blocks.
expected<std::vector<poller_parts>> prepare_pollers(const settings& options,
                                                    std::shared_ptr<const region_plan> region = {},
                                                    environment& outside = real_environment());

/// Checks options against the librdkafka that is loaded.
expected<settings> settle_options(const consumer_options& options, sourced_map section = {},
                                  without_topics unnamed = without_topics::read_nothing);

} // namespace weir::detail
