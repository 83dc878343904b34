// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/assignment.hpp>
#include <weir/runtime/kafka/member.hpp>

namespace weir::detail {

/// Keeps a poller's subscription or assignment in step with its selection and the topics that exist, and knows what
/// keeps Kafka from serving a partition. While backpressure holds fetches back, it also keeps the ends of the logs
/// fresh.
class topic_watch {
public:
  /// `index` is the poller's. Outside a group, it says which of the partitions are this poller's.
  topic_watch(poller_context& context, assignment& partitions, kafka::member& member, std::size_t index);

  /// Joins the group, or takes the partitions. A successor also refreshes the metadata soon, because its plan may be
  /// old.
  void begin(bool is_successor);
  void end() { is_active_ = false; }

  /// A command has changed the selection.
  void reselect();

  /// Refreshes the topics' metadata soon, because something is wrong.
  void refresh_soon();

  /// The group has given partitions, or taken some away.
  void note_rebalance(const assignment_event& event);

  /// Keeps those of the group's partitions that this consumer is to read.
  [[nodiscard]] partition_list wanted(partition_list granted) const;

  /// The rebalance is over, even if no assignment follows.
  void note_end_of_rebalance() { awaits_group_ = false; }

  /// Returns when the next step is due.
  instant step();

  [[nodiscard]] bool is_subscribed() const { return !subscribed_.empty(); }

  /// Whether the poller has all the partitions that it is going to get for now.
  [[nodiscard]] bool is_settled() const { return is_active_ && !is_outdated_ && !(is_subscribed() && awaits_group_); }

  /// Why Kafka cannot serve a partition, or an empty string.
  [[nodiscard]] std::string obstacle(const topic_partition& source) const;

  /// Whether Kafka has given the end of a partition lately, and since the last call of `note_connection_problem`. It is
  /// asked only for a region that passes quiet inputs, or under backpressure.
  [[nodiscard]] bool is_end_fresh(const topic_partition& source) const;
  void note_connection_problem() { last_problem_ = context_->now; }

  /// Why the last refresh failed, or an empty string.
  [[nodiscard]] std::string problem() const { return topics_ && !*topics_ ? topics_->error().message : ""; }

private:
  void follow_plan();
  void refresh_topics();
  void refresh_ends();
  void apply(const expected<kafka::topic_map>& found);
  [[nodiscard]] std::string lead_of(const std::string& topic) const;
  void subscribe();
  void follow_layout();
  void assign();

  poller_context* context_;
  assignment* partitions_;
  kafka::member* member_;
  std::size_t index_;
  bool is_active_ = false;
  bool is_outdated_ = false;      ///< The subscription or assignment has yet to follow `existing_`.
  bool is_resubscribing_ = false; ///< Partitions are being revoked that only a new subscription brings back.
  bool awaits_group_ = true;
  std::set<topic_partition> existing_; ///< The selected partitions, as far as they are known.
  std::set<topic_partition> granted_;  ///< What the group has assigned, whether or not it is still selected.
  std::vector<std::string> subscribed_;
  std::optional<expected<kafka::topic_map>> topics_;
  instant topics_due_ = never; ///< `never` while a refresh is under way.
  instant ends_due_;
  offset_map ends_;    ///< The last answer.
  instant ends_asked_; ///< When that was asked for.
  instant last_problem_;
};

} // namespace weir::detail
