// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that takes partitions from the store, and gives their state to the members.
#include <weir/runtime/region/region_machine.hpp>
#include <weir/runtime/store/assignment_list.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using restored_partitions = std::map<topic_partition, restored_partition>;

/// The own row has no commit. Whether its prepared checkpoint counts shows in the partitions that were written with it.
expected<restored_partitions> take_with_witnesses(checkpoint_store& store, std::set<topic_partition> sources) {
  if (!sources.contains(global_partition()))
    return store.take(sources);
  return store.list().and_then([&](const auto& all) {
    for (const auto& [source, marks] : all)
      sources.insert(source);
    return store.take(sources);
  });
}

/// Whether a partition's prepared checkpoint counts.
expected<bool> judge_prepared(const topic_partition& source, const restored_partition& taken,
                              std::optional<checkpoint_name> named) {
  if (named && named->number > taken.last) // The store has lost later ones, so `adopt` catches up either way.
    return false;
  if (named && (named == name_of(taken.prepared) || named == name_of(taken.complete)))
    return named == name_of(taken.prepared);
  const auto prepared = static_cast<std::uint64_t>(taken.last);
  return fail(
      errc::checkpoint_mismatch,
      fmt::format("the commit of {0} has expired or was overwritten, so it is unknown whether the output of its "
                  "checkpoint {1} was committed; look at the output, and then run weir checkpoints rewind "
                  "--partition '{0}' with --to {1} if it was, or with the checkpoint before that if not",
                  to_string(source), prepared));
}

} // namespace

void region_machine::take() {
  if (rules_.has_output &&
      !is_output_open_) { // That ends this member's last transaction, which commits would wait for.
    transact(phase::opening_output, {transaction_action::open, rules_.reset_timeout}, [this] {
      is_output_open_ = true;
      enter(phase::idle);
    });
    return;
  }
  std::set<topic_partition> sources;
  for (const auto& [source, held] : partitions_)
    if (held.stage == standing::wanted)
      sources.insert(source);
  begun_ = effects_->now();
  use_store(
      phase::taking, rules_.reset_timeout,
      [sources](checkpoint_store& store) { return take_with_witnesses(store, sources); },
      [this](restored_partitions taken) {
        if (refuses_log(taken))
          return;
        const bool is_in_doubt =
            std::ranges::any_of(taken, [](const auto& entry) { return entry.second.prepared.has_value(); });
        adoption_ = std::make_unique<adoption>(adoption{round_, std::move(taken)});
        if (is_in_doubt || rules_.is_transactional)
          enter(phase::idle); // The answer may take as long as a transaction, and other partitions go on meanwhile.
        else
          restore();
      });
}

void region_machine::ask_for_commits() {
  source_commands::read_commits asked{adoption_->id, {}};
  for (const auto& [source, taken] : adoption_->taken)
    if (source != global_partition())
      asked.partitions.push_back(source);
  adoption_->ask_at = never;
  effects_->tell(std::move(asked));
}

void region_machine::follow(source_events::commits& next) {
  if (!adoption_ || adoption_->id != next.id)
    return;
  if (next.found) {
    adoption_->commits = std::move(*next.found);
    return;
  }
  adoption_->ask_at = effects_->now() + milliseconds{100};
  effects_->tell(source_commands::report{
      counters_, "waiting for Kafka, or for an earlier owner's transaction to end: " + next.found.error().message});
}

void region_machine::judge(const commit_map& commits) {
  std::array<std::map<topic_partition, owner_number>, 2> verdicts; // Those to drop, and those that count.
  for (const auto& [source, taken] : adoption_->taken) {
    const auto commit = commits.find(source);
    const auto named = commit == commits.end() ? std::nullopt : named_checkpoint(commit->second.metadata, rules_.name);
    if (const auto held = partitions_.find(source); held != partitions_.end()) {
      const auto found = commit == commits.end() ? stored_commit{no_offset, {}} : commit->second;
      held->second.given.committed = found.position;
      held->second.given.committed_metadata = found.metadata;
    }
    if (!taken.prepared || source == global_partition())
      continue;
    const auto counts = judge_prepared(source, taken, named);
    if (!counts) {
      refuse(source, taken.owner, named, counts.error());
      return;
    }
    verdicts.at(*counts ? 1 : 0)[source] = taken.owner;
  }
  if (const auto own = adoption_->taken.find(global_partition()); own != adoption_->taken.end() && own->second.prepared)
    verdicts.at(verdicts[1].empty() ? 0 : 1)[global_partition()] = own->second.owner;
  if (verdicts[0].empty() && verdicts[1].empty()) {
    restore();
    return;
  }
  adoption_.reset(); // They are taken again, with the state that counts.
  use_store(
      phase::settling, rules_.store_timeout,
      [verdicts](checkpoint_store& store) {
        return store.settle(verdicts[0], false).and_then([&] { return store.settle(verdicts[1], true); });
      },
      [this] { enter(phase::idle); });
}

/// A commit by a later owner contradicts the store only if nobody has taken the partition since this member did. So it
/// is taken again, and the owner numbers tell.
void region_machine::refuse(const topic_partition& source, owner_number owner, std::optional<checkpoint_name> named,
                            const error& reason) {
  const auto earlier = doubted_.find(source);
  const bool is_sure =
      !named || named->owner <= owner || (earlier != doubted_.end() && following(earlier->second) == owner);
  doubted_[source] = owner;
  reset(is_sure ? fault{reason, failure_class::lasting}
                : fault{{errc::fenced, "another member may have taken " + to_string(source)}, failure_class::nobody});
}

void region_machine::restore() {
  auto taken = std::move(adoption_->taken);
  adoption_.reset();
  restoration common{.is_whole = !edges_};
  restoring_.clear();
  for (auto& [source, held] : partitions_) {
    if (held.stage != standing::wanted || !taken.contains(source))
      continue;
    if (const auto adopted = adopt(source, held, taken[source]); !adopted) {
      refuse(source, taken[source].owner, named_checkpoint(held.given.committed_metadata, rules_.name),
             adopted.error());
      return;
    }
    restoring_.push_back(source);
    if (source != global_partition())
      common.offsets[source] = held.seek_to.value_or(held.stored);
  }
  if (!edges_) {
    auto tasks = effects_->start_tasks();
    if (!tasks) {
      reset({tasks.error(), failure_class::outside});
      return;
    }
    edges_ = std::make_unique<task_output>(
        source_task_id, epoch_, std::move(*tasks), [this](envelope next) { effects_->post(std::move(next)); },
        !rules_.dead_letters_malformed);
    next_periodic_ = effects_->now() + rules_.period;
    delivered_ = 0;
    has_passed_exhausted_ = false;
  }
  const auto& shape = edges_->shape();
  std::map<std::string, std::uint32_t> stages;
  std::map<task_id, restoration> orders;
  for (const auto task : shape.tasks()) {
    stages[shape.stages[task.stage].stored_name()] = task.stage;
    orders[task] = common;
  }
  for (const auto& source : restoring_)
    for (auto& [key, value] : taken[source].states)
      if (const auto stage = stages.find(key.stage); stage != stages.end())
        orders[shape.owner(stage->second, source, key.key_group)].states[source][key.key_group] = std::move(value);
  enter(phase::restoring, rules_.reset_timeout);
  awaited_.clear();
  for (auto& [task, content] : orders) {
    awaited_.insert(task);
    effects_->post({epoch_, source_task_id, task,
                    restore_request{round_, std::move(content), common.is_whole ? shape : topology{}}});
  }
}

expected<void> region_machine::adopt(const topic_partition& source, owned_partition& held, restored_partition& taken) {
  if (auto possible = check_start(source, held, taken); !possible)
    return possible;
  const auto named = named_checkpoint(held.given.committed_metadata, rules_.name);
  const bool rebuilds = rules_.rebuilds && !taken.complete && source != global_partition() && !held.given.is_forced;
  // Only a commit inside a transaction says exactly which output Kafka has.
  const bool catches_up = rules_.is_transactional && named && named->number > taken.last;
  const auto first = rebuilds ? held.given.beginning : held.given.start.position;
  held.owner = taken.owner;
  held.log_mark = held.forgets || held.given.is_forced ? "" : taken.log_mark;
  held.last = catches_up ? named->number : taken.last;
  held.partition_count = std::max(taken.topic.partition_count, held.given.partition_count);
  const bool trusts_commit =
      rebuilds || catches_up || (rules_.is_transactional && named && named == name_of(taken.complete));
  held.output_from = trusts_commit ? std::max(taken.output_from, held.given.committed) : taken.output_from;
  if (held.forgets || held.given.is_forced)
    held.output_from = no_offset;
  held.stored_as = name_of(taken.complete).value_or(checkpoint_name{});
  held.stored = taken.complete ? taken.complete->next : no_offset;
  held.initial = taken.complete ? taken.initial : first;
  if (source == global_partition())
    stored_assignment_ = unpack_assignment(taken.states);
  const bool lacks_baseline =
      source != global_partition() && ((rules_.is_transactional && named != held.stored_as) ||
                                       (rules_.keeps_assignment && !stored_assignment_.contains(source)));
  if (held.forgets) {
    taken.states.clear();
    held.seek_to = held.initial;
  } else if (held.given.is_forced || !taken.complete) {
    held.seek_to = first;
  } else if (lacks_baseline) {
    held.seek_to = held.stored;
  }
  report_foreign_commit(source, held, taken.complete.has_value());
  held.stage = held.seek_to ? standing::staged : standing::starting;
  return {};
}

/// The group's commit is all that shows a lost or restored store, and another client may have overwritten it.
void region_machine::report_foreign_commit(const topic_partition& source, const owned_partition& held,
                                           bool has_checkpoint) {
  const auto committed = held.given.committed;
  if (committed == no_offset || is_region_commit(held.given.committed_metadata) || rules_.rebuilds ||
      held.given.is_forced)
    return;
  if (!has_checkpoint)
    effects_->log(
        severity::warning,
        fmt::format("{} has no checkpoint, and a commit at offset {} that no region made; it starts at offset "
                    "{} with empty state. If the region's store was lost, stop it, and use an empty store with "
                    "the option rebuild",
                    to_string(source), committed.value, held.initial.value));
  else if (committed != held.stored)
    effects_->log(severity::warning,
                  fmt::format("another client has committed offset {} of {}; the region goes on from its checkpoint at "
                              "offset {}, and writes the output of all records from there",
                              committed.value, to_string(source), held.stored.value));
}

/// Has the poller read those of the partitions that need no checkpoint first.
void region_machine::start(const partition_list& sources) {
  source_commands::start started{epoch_, {}};
  source_commands::stored known;
  partition_list behind;
  for (const auto& source : sources) {
    const auto found = partitions_.find(source);
    if (found == partitions_.end() || found->second.stage != standing::starting || source == global_partition())
      continue;
    auto& held = found->second;
    held.read_in.reset();
    held.batches = 0;
    started.offsets[source] = held.stored;
    if (!held.log_mark.empty())
      started.log_marks[source] = held.log_mark;
    if (held.output_from > held.stored)
      behind.push_back(source);
    known.commits[source] = commit_for(held, held.stored, held.stored_as);
  }
  if (!behind.empty())
    effects_->log(severity::warning,
                  "the store is behind the group's commits for " + to_string(behind) +
                      "; the records in between are read again for their state, and write no output");
  effects_->tell(std::move(known));
  effects_->tell(std::move(started));
  report();
}

} // namespace weir::detail
