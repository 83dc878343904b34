// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/admin.hpp>

namespace weir::detail {

/// Fails for the first topic that is missing or denied.
expected<kafka::topic_logs> require_logs(kafka::admin& admin, const std::set<std::string>& topics);

/// All that `weir topics describe` shows.
struct topic_report : kafka::topic_logs {
  kafka::results<property_map> settings;
};

expected<topic_report> report_topics(kafka::admin& admin, const std::set<std::string>& names);

/// Waits until a new topic's partitions have leaders that answer, so that it can be used at once. A user who may not
/// describe the topic gets a layout with that problem.
expected<kafka::topic_layout> await_topic(kafka::admin& admin, const std::string& name);

} // namespace weir::detail
