// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/topic_watch.hpp>

#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>

#include <algorithm>
#include <set>

namespace weir::detail {

namespace {

constexpr milliseconds quick_refresh{500};

} // namespace

topic_watch::topic_watch(poller_context& context, assignment& partitions, kafka::member& member, std::size_t index)
    : context_{&context}, partitions_{&partitions}, member_{&member}, index_{index} {}

void topic_watch::begin(bool is_successor) {
  if (std::exchange(is_active_, true))
    return;
  topics_due_ = context_->now + context_->options->metadata_refresh;
  follow_plan();
  if (is_successor)
    refresh_soon();
  if (is_successor && !context_->options->bucket.empty())
    existing_.clear(); // The plan's partitions may be another bucket's by now.
}

void topic_watch::reselect() {
  if (!is_active_)
    return;
  follow_plan();
  refresh_soon(); // The plan may name topics that are gone.
}

void topic_watch::follow_plan() {
  const auto& reads = context_->options->reads;
  existing_.merge(context_->plan->partitions());
  std::erase_if(existing_, [&reads](const topic_partition& source) { return !reads.includes(source); });
  is_outdated_ = true;
  topics_.reset();
}

void topic_watch::note_rebalance(const assignment_event& event) {
  awaits_group_ = event.change != assignment_change::assigned;
  for (const auto& source : event.partitions) {
    if (awaits_group_)
      granted_.erase(source);
    else
      granted_.insert(source);
  }
  if (!awaits_group_ && !context_->options->bucket.empty())
    refresh_soon(); // Added partitions move the buckets.
}

partition_list topic_watch::wanted(partition_list granted) const {
  if (!context_->options->bucket.empty())
    std::erase_if(granted, [this](const topic_partition& source) { return !existing_.contains(source); });
  return granted;
}

void topic_watch::refresh_soon() {
  if (topics_due_ != never)
    topics_due_ = std::min(topics_due_, context_->now + quick_refresh);
}

instant topic_watch::step() {
  if (!is_active_)
    return never;
  // What is no longer selected is committed while the group still counts it as this member's.
  if (partitions_->revoke_unselected() && std::exchange(is_outdated_, false)) {
    if (context_->options->joins_group())
      subscribe();
    else
      assign();
  }
  if (context_->now >= topics_due_)
    refresh_topics();
  const auto& region = context_->options->region;
  const bool passes_inputs = region && passes_quiet_inputs(*region);
  if (context_->now >= ends_due_ &&
      (passes_inputs || context_->is_fetch_held_back || context_->records->is_under_pressure()))
    refresh_ends();
  return topics_due_;
}

void topic_watch::refresh_topics() {
  topics_due_ = never;
  context_->lookups->run(
      [cluster = context_->cluster, options = context_->options] { return cluster.topics(options->reads); },
      [this, asked = context_->options](const expected<kafka::topic_map>& found) {
        if (asked == context_->options)
          apply(found);
        else
          topics_due_ = context_->now;
      });
}

bool topic_watch::is_end_fresh(const topic_partition& source) const {
  return ends_.contains(source) && ends_asked_ > last_problem_ && context_->now - ends_asked_ < 4 * quick_refresh;
}

void topic_watch::refresh_ends() {
  ends_due_ = never;
  auto sources = partitions_->owned();
  std::erase_if(sources, [this](const topic_partition& source) { return !obstacle(source).empty(); });
  context_->lookups->run([cluster = context_->cluster, sources] { return cluster.ends(sources); },
                         [this, asked = context_->now](const expected<offset_map>& ends) {
                           ends_ = ends.value_or(offset_map{});
                           ends_asked_ = asked;
                           ends_due_ = context_->now + quick_refresh;
                           if (!ends)
                             refresh_soon();
                           for (const auto& [source, end] : ends_)
                             context_->records->note_end(source, end);
                         });
}

void topic_watch::apply(const expected<kafka::topic_map>& found) {
  topics_due_ = context_->now + context_->options->metadata_refresh;
  const auto owned = partitions_->owned();
  std::set<std::string> known;
  for (const auto& source : owned)
    known.insert(obstacle(source));
  topics_ = found;
  if (!is_active_)
    return;
  for (const auto& source : owned) {
    const auto problem = found ? kafka::find_obstacle(*found, source) : found.error();
    if (!problem)
      continue;
    refresh_soon();
    if (known.insert(problem->message).second)
      context_->log.warn(problem->message);
    if (const auto* records = context_->records->find(source);
        records && (problem->code == errc::unknown_topic || problem->code == errc::unknown_partition))
      partitions_->relocate(source, records->position());
  }
  if (!found) {
    refresh_soon();
  } else {
    partitions_->note_topics(*found);
    const auto selected = select_partitions(context_->options->reads, *found);
    if (selected.empty() && !existing_.empty() && !context_->options->bucket.empty())
      context_->log.warn("the topic has no partition for the bucket '" + context_->options->bucket + "' any more");
    existing_ = {selected.begin(), selected.end()};
    is_outdated_ = true;
  }
}

/// No assignor keeps the partitions of a task together, so only one of its topics is shared out.
std::string topic_watch::lead_of(const std::string& topic) const {
  const auto* tasks = tasks_of(*context_->options);
  return tasks ? tasks->lead_of(topic) : topic;
}

void topic_watch::subscribe() {
  const bool is_eager = context_->options->group_protocol == group_protocol::eager;
  if (!is_eager) // A topic may have been removed and added again before the group heard of either.
    partitions_->take({granted_.begin(), granted_.end()});
  if (!context_->options->bucket.empty())
    follow_layout();
  auto named = context_->options->reads.topics;
  for (const auto& source : existing_)
    named.insert(source.topic);
  std::erase_if(named, [this](const std::string& topic) { return lead_of(topic) != topic; });
  const std::vector<std::string> topics{named.begin(), named.end()};
  if (topics == subscribed_ && !is_resubscribing_)
    return;
  // An eager group takes all partitions away now, and librdkafka may rejoin without waiting for their commit.
  is_resubscribing_ = is_outdated_ = is_eager && !partitions_->try_revoke(partitions_->owned());
  if (is_resubscribing_)
    return;
  // KIP-848 sends no assignment if a new subscription leaves it as it is.
  awaits_group_ = awaits_group_ || subscribed_.empty() || context_->options->group_protocol != group_protocol::consumer;
  member_->subscribe(subscribed_ = topics).map_error([this](const error& reason) { context_->fail_poller(reason); });
}

/// A bucket's group shares out the whole topic, and each member takes what lies in the bucket.
void topic_watch::follow_layout() {
  auto outside_bucket = partitions_->owned();
  std::erase_if(outside_bucket, [this](const topic_partition& source) { return existing_.contains(source); });
  is_outdated_ = !partitions_->try_revoke(outside_bucket);
  if (!is_outdated_)
    partitions_->take(wanted({granted_.begin(), granted_.end()}));
}

void topic_watch::assign() {
  std::set<topic_partition> mine;
  for (const auto& source : existing_)
    if ((std::hash<std::string>{}(lead_of(source.topic)) + static_cast<std::size_t>(source.partition)) %
            static_cast<std::size_t>(context_->options->pollers) ==
        index_)
      mine.insert(source);
  // The partitions of a listed topic stay while it is missing, so that status can say what they wait for.
  auto gone = partitions_->owned();
  std::erase_if(gone, [&](const topic_partition& source) {
    return mine.contains(source) ||
           (topics_ && *topics_ && (*topics_)->contains(source.topic) && (*topics_)->at(source.topic).problem);
  });
  partitions_->lose(gone);
  partitions_->take({mine.begin(), mine.end()});
}

std::string topic_watch::obstacle(const topic_partition& source) const {
  if (!topics_)
    return {};
  const auto problem = *topics_ ? kafka::find_obstacle(**topics_, source) : topics_->error();
  return problem ? problem->message : "";
}

} // namespace weir::detail
