// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/messages/api.hpp>
#include <weir/runtime/kafka/admin.hpp>

/// ConsumerGroupDescribe, version 0. It alone gives the members of a group on the consumer protocol of KIP-848.
namespace weir::detail::direct {

struct described_group {
  std::string name;
  kafka_error code = kafka_error::none;
  std::string state;
  std::vector<kafka::group_member> members;
};

request group_describe_request(const std::set<std::string>& groups);

expected<std::vector<described_group>> parse_group_describe(std::string_view body);

} // namespace weir::detail::direct
