// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/fetcher.hpp>
#include <weir/runtime/kafka/member.hpp>

namespace weir::detail {

/// What one poller starts with.
struct poller_parts {
  std::shared_ptr<const settings> options;
  std::shared_ptr<start_plan> plan;
  std::size_t index = 0;
  flow_rules rules;
  std::shared_ptr<doorbell> bell;
  std::unique_ptr<kafka::member> member;
  std::unique_ptr<kafka::fetcher> fetcher;
};

/// Checks the options, makes each poller's clients, and asks Kafka about the topics. It blocks.
expected<std::vector<poller_parts>> prepare_pollers(const consumer_options& options);

} // namespace weir::detail
