// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/assignment.hpp>
#include <weir/runtime/kafka/member.hpp>

namespace weir::detail {

/// Keeps a poller's subscription or assignment in step with the topics that exist, and knows what keeps Kafka from
/// serving a partition. While backpressure holds fetches back, it also keeps the ends of the logs fresh.
class topic_watch {
public:
  /// `index` is the poller's. Outside a group, it says which of the partitions are this poller's.
  topic_watch(poller_context& context, assignment& partitions, kafka::member& member, std::size_t index);

  /// Joins the group, or takes the partitions.
  void begin();
  void end() { is_active_ = false; }

  /// Something is wrong: look again soon.
  void hurry();

  /// Returns when the next step is due.
  instant step();

  [[nodiscard]] bool is_subscribed() const { return !subscribed_.empty(); }

  /// An empty string if nothing is known to be wrong.
  [[nodiscard]] std::string obstacle(const topic_partition& source) const;

private:
  void look_at_topics();
  void look_at_ends();
  void apply(const expected<kafka::topic_map>& found);
  void follow(const partition_list& selected);

  poller_context* context_;
  assignment* partitions_;
  kafka::member* member_;
  std::size_t index_;
  bool is_active_ = false;
  std::vector<std::string> subscribed_;
  std::optional<expected<kafka::topic_map>> topics_;
  instant topics_due_ = never; ///< `never` while a look is under way.
  instant ends_due_;
};

} // namespace weir::detail
