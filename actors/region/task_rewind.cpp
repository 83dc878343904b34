// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/task_rewind.hpp>

#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/store/stored_tasks.hpp>
#include <weir/runtime/store/task_record.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// Reads single entries of one checkpoint from the store.
class stored_entries final : public entry_reader {
public:
  stored_entries(sql_store& store, topic_partition source, checkpoint_number number)
      : store_{&store}, source_{std::move(source)}, number_{number} {}

  expected<bool> get(std::string_view key, std::string& value) const override {
    std::optional<bool> exists;
    const auto visited = store_->visit({source_}, number_, [&](const auto&, const auto&, const entry_view& entry) {
      if (entry.key < key)
        return expected<void>{};
      exists = entry.key == key && entry.value.has_value();
      value = entry.value.value_or("");
      return expected<void>{fail(errc::stopped, "the entries that follow are not needed")};
    });
    return exists ? *exists : visited.map([] { return false; });
  }

  [[nodiscard]] expected<entry_list> scan(key_range /*range*/, std::size_t /*page_bytes*/) const override {
    return fail(errc::unsupported, "a task's record is one entry");
  }

private:
  sql_store* store_;
  topic_partition source_;
  checkpoint_number number_;
};

/// Each call throws `state_failure`.
class task_rewind {
public:
  task_rewind(sql_store& store, stage_id stage, const checkpoint_lists& kept, rewind_targets targets,
              const rewind_choice& choice)
      : store_{&store}, stage_{stage}, kept_{&kept}, targets_{std::move(targets)}, choice_{choice} {}

  rewind_targets fit() {
    bool has_rekey = std::ranges::any_of(*kept_, [](const auto& next) { return is_rekey_topic(next.first.topic); });
    std::map<topic_partition, partition_list> tasks; // By a partition that the operator has named.
    for (auto& [source, target] : targets_) {
      if (target.next && is_rekey_topic(source.topic))
        refuse(fmt::format("another offset would lose or repeat the records of the rekey topic {}; to start anew, {}",
                           source.topic, new_name_advice));
      target.only_moves_forward = true;
      auto record = record_of(source, kept_->at(source).back().number);
      if (!record) // The task may have been rewound to its start.
        record = record_of(source, target.number);
      if (!record)
        continue;
      for (const auto& topic : record->reads.topics)
        tasks[source].push_back({topic.name, source.partition});
      const auto lead = kept_->find(tasks[source].back());
      if (!has_rekey && lead != kept_->end()) // The readers of a rekey topic may have no checkpoint yet.
        has_rekey = !record_of(lead->first, lead->second.back().number).value_or(task_record{}).writers.empty();
    }
    const bool keeps_state = !choice_.is_by_number && !choice_.time;
    if (!keeps_state)
      for (const auto& [named, sources] : tasks)
        add_others(named, sources);
    for (auto& [source, target] : targets_) {
      if (has_rekey)
        require_last(source);
      if (has_rekey || keeps_state) // A region that runs could otherwise turn this into a step back.
        target.newest = kept_->at(source).back();
    }
    if (!keeps_state)
      for (const auto& [named, sources] : tasks)
        require_same_moment(sources);
    return std::move(targets_);
  }

private:
  [[noreturn]] static void refuse(const std::string& why) {
    throw state_failure{{{errc::invalid_command, why}, failure_class::lasting}};
  }

  [[nodiscard]] std::optional<task_record> record_of(const topic_partition& source, checkpoint_number number) const {
    return task_entry{stage_, stored_entries{*store_, source, number}}.stored();
  }

  [[nodiscard]] const checkpoint_mark& chosen(const topic_partition& source) const {
    return *std::ranges::find(kept_->at(source), targets_.at(source).number, &checkpoint_mark::number);
  }

  /// The partitions of one checkpoint have the same time. One that has not changed may have only an earlier one.
  void add_others(const topic_partition& named, const partition_list& sources) {
    const auto& mark = chosen(named);
    const auto time = choice_.time.value_or(mark.time);
    for (const auto& source : sources) {
      if (targets_.contains(source))
        continue;
      if (const auto marks = kept_->find(source); marks != kept_->end())
        for (const auto& next : marks->second)
          if ((!next.is_prepared || mark.is_prepared) && (next.time <= time || next.number == checkpoint_number{1}))
            targets_[source].number = next.number;
      if (!targets_.contains(source))
        refuse(fmt::format("{} and {} belong to one task, which goes back as a whole, but the store keeps no "
                           "checkpoint of the second from that time; choose a later one",
                           to_string(named), to_string(source)));
    }
  }

  /// Only the operator can tell whether a prepared checkpoint counts, and does so by giving a number.
  void require_last(const topic_partition& source) const {
    const auto& marks = kept_->at(source);
    const auto later = &marks.back() - &chosen(source);
    if (later > (marks.back().is_prepared && choice_.is_by_number ? 1 : 0))
      refuse(fmt::format("the region has a rekey, so it cannot take {} back to an earlier checkpoint: the tasks on the "
                         "other side would miss records, or get them twice; to start anew, {}",
                         to_string(source), new_name_advice));
  }

  /// The lead's record has the position that each other input had at its checkpoint.
  void require_same_moment(const partition_list& sources) const {
    const auto& lead = sources.back();
    const auto all = sources.size() > 1 ? record_of(lead, targets_.at(lead).number) : std::nullopt;
    for (std::size_t index = 0; index + 1 < sources.size(); ++index) {
      const auto own = record_of(sources[index], targets_.at(sources[index]).number);
      if ((own ? own->inputs.at(0).position : no_offset) != (all ? all->inputs.at(index).position : no_offset))
        refuse(fmt::format("{} and {} belong to one task, but those checkpoints of theirs are from different times; "
                           "give a time, or a checkpoint of the first alone",
                           to_string(lead), to_string(sources[index])));
    }
  }

  sql_store* store_;
  stage_id stage_;
  const checkpoint_lists* kept_;
  rewind_targets targets_;
  rewind_choice choice_;
};

} // namespace

expected<rewind_targets> fit_rewind_to_tasks(sql_store& store, const checkpoint_lists& kept, rewind_targets targets,
                                             const rewind_choice& choice) try {
  const auto stage = tasks_stage_of(store.layout());
  return stage ? task_rewind{store, *stage, kept, std::move(targets), choice}.fit() : targets;
} catch (const state_failure& thrown) {
  return fail(thrown.cause->reason);
}

} // namespace weir::detail
