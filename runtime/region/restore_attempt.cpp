// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/restore_attempt.hpp>

#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/region/restore_checks.hpp>
#include <weir/runtime/store/advice.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using restored_partitions = std::map<topic_partition, restored_partition>;

/// The global partition has no Kafka offset, so Kafka cannot say whether its prepared checkpoint counts. The other
/// partitions of the same checkpoint decide that, so all stored partitions are taken along with it.
expected<restored_partitions> take_from_store(checkpoint_store& store, std::set<topic_partition> sources) {
  if (!sources.contains(global_partition()))
    return store.take(sources);
  return store.list().and_then([&](const auto& all) {
    for (const auto& [source, marks] : all)
      sources.insert(source);
    return store.take(sources);
  });
}

} // namespace

void restore_attempt::open_output() {
  transact({transaction_action::open, rules().reset_timeout}, [this] { finish(); });
}

void restore_attempt::take_partitions() {
  std::set<topic_partition> sources;
  for (const auto& [source, partition] : *partitions_)
    if (partition.is(owned_partition::phase::wanted))
      leases_[*sources.insert(source).first] = partition.state().lease();
  for (const auto& [source, lease] : leases_)
    lease->set_backoff_cause({});
  logged_at_ = begun_ = effects().now();
  use_store(
      rules().reset_timeout, [sources](checkpoint_store& store) { return take_from_store(store, sources); },
      [this](restored_partitions taken) {
        taken_ = std::move(taken);
        handle_taken();
      });
}

void restore_attempt::handle_taken() {
  const auto is_prepared = [](const auto& entry) { return entry.second.prepared.has_value(); };
  if (auto problem = check_logs()) {
    fail_with(std::move(*problem));
  } else if (rules().is_transactional || std::ranges::any_of(taken_, is_prepared)) {
    phase_ = phase::reading_commits;
    query_at_ = {};
  } else {
    begin_load();
  }
}

owned_partition* restore_attempt::find_taken(const topic_partition& source) const {
  auto* partition = partitions_->find(source);
  const auto lease = leases_.find(source);
  return partition && lease != leases_.end() && partition->state().lease() == lease->second ? partition : nullptr;
}

/// Finds a refusal that the store has, or else a topic that was replaced since its last checkpoint.
std::optional<fault> restore_attempt::check_logs() {
  std::map<topic_partition, log_change> refusals;
  for (const auto& [source, taken] : taken_)
    if (taken.refusal && partitions_->find(source))
      refusals.emplace(source, *taken.refusal);
  if (!refusals.empty())
    return fault{{errc::checkpoint_mismatch, explain_refusals(refusals)}, failure_class::lasting};
  for (const auto& [source, taken] : taken_) {
    const auto* partition = partitions_->find(source);
    if (!partition)
      continue;
    if (const auto& id = partition->granted().topic_id;
        !id.empty() && !taken.topic.id.empty() && id != taken.topic.id) {
      const auto reason =
          fmt::format("the topic {} was deleted and created again: its id is {}, but its checkpoints are of {}",
                      source.topic, id, taken.topic.id);
      partitions_->note_log_change(source, {reason});
      return fault{{errc::checkpoint_mismatch, reason}, failure_class::nobody};
    }
  }
  return std::nullopt;
}

void restore_attempt::query_commits_if_due() {
  if (effects().now() < query_at_)
    return;
  source_commands::read_commits query{round(), {}};
  for (const auto& [source, taken] : taken_)
    if (source != global_partition())
      query.partitions.push_back(source);
  query_at_ = never;
  effects().tell(std::move(query));
}

void restore_attempt::handle(source_events::commits& answer) {
  constexpr milliseconds retry_delay{100};
  if (phase_ != phase::reading_commits || answer.id != round())
    return;
  if (answer.found) {
    commits_ = std::move(*answer.found);
    return;
  }
  query_at_ = effects().now() + retry_delay;
  reporter_->report_wait("waiting for Kafka, or for an earlier owner's transaction to end: " +
                         answer.found.error().message);
}

bool restore_attempt::proceed() {
  if (const auto commits = std::exchange(commits_, std::nullopt))
    judge_prepared(*commits);
  else if (phase_ == phase::loaded)
    adopt();
  else if (phase_ == phase::sending && awaited_.empty())
    end_sending();
  else
    return false;
  return true;
}

void restore_attempt::judge_prepared(const commit_map& commits) {
  owner_map dropped;
  owner_map counted;
  for (const auto& [source, taken] : taken_) {
    const auto found = commits.find(source);
    const auto commit = found == commits.end() ? stored_commit{no_offset, {}} : found->second;
    if (auto* partition = partitions_->find(source))
      partition->note_commit(commit);
    if (!taken.prepared || source == global_partition())
      continue;
    const auto named = named_checkpoint(commit.metadata, rules().name);
    const auto counts = prepared_checkpoint_counts(source, taken, named);
    if (!counts) {
      fail_on_contradiction(source, taken.owner, named, counts.error());
      return;
    }
    (*counts ? counted : dropped)[source] = taken.owner;
  }
  if (const auto global = taken_.find(global_partition()); global != taken_.end() && global->second.prepared)
    (counted.empty() ? dropped : counted)[global_partition()] = global->second.owner;
  if (dropped.empty() && counted.empty())
    begin_load();
  else
    settle(std::move(dropped), std::move(counted));
}

/// The states that were taken may not be those that count after this, so the next attempt takes the partitions again.
void restore_attempt::settle(owner_map dropped, owner_map counted) {
  phase_ = phase::settling;
  taken_.clear();
  use_store(
      rules().store_timeout,
      [dropped = std::move(dropped), counted = std::move(counted)](checkpoint_store& store) {
        return store.settle(dropped, false).and_then([&] { return store.settle(counted, true); });
      },
      [this] { finish(); });
}

/// A commit by a later owner contradicts the store only if no other group member has taken the partition since this one
/// did. So the region takes the partition once more, and ends only if the owner numbers show no take in between.
void restore_attempt::fail_on_contradiction(const topic_partition& source, owner_number owner,
                                            std::optional<checkpoint_name> named, const error& reason) {
  const bool is_repeated = partitions_->note_contradiction(source, owner);
  if (is_repeated || !named || named->owner <= owner)
    fail_with({reason, failure_class::lasting});
  else
    fail_with({{errc::fenced, "the group has committed a checkpoint of " + to_string(source) +
                                  " that this member did not find in the store, so it reads the store again"},
               failure_class::nobody});
}

void restore_attempt::send_state(const source_task& source, bool begins_epoch) {
  taken_.clear();
  source_ = &source;
  begins_epoch_ = begins_epoch;
  phase_ = phase::restoring;
  await_messages(rules().reset_timeout);
  for (auto& [task, request] : make_restore_requests(rules(), source.shape(), *partitions_, adopted_, begins_epoch)) {
    awaited_.insert(task);
    request.round = round();
    source.send_restore(task, std::move(request));
  }
}

void restore_attempt::handle(task_id from, const restored_state& answer) {
  if (answer.round != round() || !awaited_.extract(from))
    return;
  for (const auto& source : answer.lacking)
    if (const auto lease = leases_.find(source); lease != leases_.end())
      pages_.add(from, lease->second);
  if (awaited_.empty() && !pages_.empty())
    send_pages();
  else if (awaited_.empty() && phase_ == phase::sending)
    await_in_background(forever); // The owner calls `proceed` once no checkpoint is under way.
}

void restore_attempt::send_pages() {
  for (const auto& source : adopted_)
    if (!find_taken(source))
      pages_.remove(source);
  auto pages = pages_.read(source_->shape(), rules().limits.step_bytes);
  if (!pages) {
    fail_with({pages.error(), failure_class::outside});
    return;
  }
  // The partitions that the region had before go on meanwhile. At the start of an epoch there are none.
  if (!begins_epoch_ && std::exchange(phase_, phase::sending) != phase::sending)
    for (const auto& source : adopted_)
      partitions_->at(source).note_sending();
  if (begins_epoch_)
    await_messages(rules().reset_timeout);
  else
    await_in_background(rules().reset_timeout);
  for (auto& [task, page] : *pages) {
    sent_bytes_ += page.entries->bytes().size();
    reporter_->count_restored_bytes(page.entries->bytes().size(), 0);
    awaited_.insert(task);
    page.round = round();
    source_->send_page(task, std::move(page));
  }
  if (!pages_.empty())
    reporter_->report_wait(fmt::format("restoring state: {} MiB are sent to the nodes", sent_bytes_ >> 20U));
}

void restore_attempt::end_sending() {
  partition_list lost;
  for (const auto& source : std::exchange(adopted_, {})) {
    auto* partition = find_taken(source);
    (partition ? adopted_ : lost).push_back(source);
    if (partition)
      partition->note_sent();
  }
  source_->drop_state(std::move(lost));
  phase_ = phase::restoring;
}

fault restore_attempt::timeout_fault() const {
  if (phase_ != phase::restoring && phase_ != phase::sending)
    return region_attempt::timeout_fault();
  std::vector<std::string> late;
  for (auto task = awaited_.begin(); task != awaited_.end(); task = awaited_.upper_bound(*task))
    late.push_back(source_->shape().describe(*task));
  return {timeout_error("reset", late), failure_class::task};
}

} // namespace weir::detail
