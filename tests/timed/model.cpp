// SPDX-License-Identifier: Apache-2.0
#include "timed/model.hpp"

#include "timed/handlers.hpp"
#include "timed/model_stages.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

namespace weir::test::timed {

namespace {

constexpr auto no_clock = std::numeric_limits<std::int64_t>::min();

/// One partition of a topic, or what one task has sent to another through a re-key.
struct merge_input {
  /// Tables come first, then the topics by name, then the senders by number.
  std::tuple<bool, std::string, std::size_t> rank;
  /// The join whose table or right stream it is.
  std::optional<std::size_t> join{};
  /// Each record, after the input's clock with that record counted.
  std::vector<std::pair<std::int64_t, entry>> records{};
  std::int64_t last_clock = no_clock;
};

merge_input read_partition(const topic_log& log, std::size_t task, bool is_table, std::int64_t delay) {
  merge_input input{.rank = {!is_table, log.name, 0}};
  for (const auto& next : log.partitions.at(task)) {
    input.last_clock = std::max(input.last_clock, next.time - delay);
    if (next.key || next.value)
      input.records.emplace_back(input.last_clock, next);
  }
  return input;
}

/// One task of the stages from `first` to before `end`, which lie between two re-keys.
class task_model {
public:
  task_model(const scenario& plan, std::size_t first, std::size_t end, std::size_t task, outcome& all)
      : first_{first}, task_{task}, all_{all} {
    for (auto index = first; index < end; ++index) {
      stages_.push_back(make_model_stage(plan.stages[index]));
      lags_.push_back(lags_.back() + stages_.back()->holds_back());
    }
  }

  /// Returns what leaves the last stage, with the watermark there as its clock. Merging inputs whose clocks never fall
  /// is a stable sort, which ends where the first input runs empty.
  merge_input run(const std::vector<merge_input>& inputs) {
    const auto& limit =
        *std::ranges::min_element(inputs, {}, [](const auto& input) { return std::tie(input.last_clock, input.rank); });
    std::multimap<std::pair<std::int64_t, decltype(limit.rank)>, std::pair<const merge_input*, entry>> merged;
    for (const auto& input : inputs)
      for (const auto& [clock, next] : input.records)
        if (std::tie(clock, input.rank) <= std::tie(limit.last_clock, limit.rank))
          merged.emplace(std::pair{clock, input.rank}, std::pair{&input, next});
    for (const auto& [place, taken] : merged) {
      advance(place.first);
      if (const auto join = taken.first->join)
        give_other(*join - first_, taken.second);
      else
        give(0, taken.second);
    }
    advance(limit.last_clock);
    if (watermark_ != no_clock)
      output_.last_clock = watermark_ - lags_.back();
    return output_;
  }

private:
  /// What a stage gives for the next millisecond reaches the later stages while the watermark is still the old one.
  void advance(std::int64_t clock) {
    if (watermark_ == no_clock)
      watermark_ = clock;
    for (; watermark_ < clock; ++watermark_)
      for (std::size_t index = 0; index < stages_.size(); ++index) {
        stage_output out;
        stages_[index]->tick(watermark_ + 1 - lags_[index], out);
        pass_on(index, out);
      }
  }

  void give(std::size_t index, const entry& next) { // NOLINT(misc-no-recursion)
    if (index == stages_.size()) {
      output_.records.emplace_back(watermark_ - lags_[index], next);
      return;
    }
    stage_output out;
    stages_[index]->take(next, watermark_ - lags_[index], out);
    pass_on(index, out);
  }

  void give_other(std::size_t index, const entry& next) {
    stage_output out;
    stages_[index]->take_other(next, watermark_ - lags_[index], out);
    pass_on(index, out);
  }

  void pass_on(std::size_t index, const stage_output& out) { // NOLINT(misc-no-recursion)
    for (const auto& next : out.late)
      note(all_, "late " + std::to_string(first_ + index), task_, next);
    for (const auto& next : out.other_late)
      note(all_, "late other " + std::to_string(first_ + index), task_, next);
    for (const auto& next : out.results)
      give(index + 1, next);
  }

  std::size_t first_;
  std::size_t task_;
  outcome& all_;
  std::vector<std::unique_ptr<model_stage>> stages_;
  /// How far each stage's watermark is below the task's. The last one is the output's.
  std::vector<std::int64_t> lags_{0};
  std::int64_t watermark_ = no_clock;
  merge_input output_;
};

/// How far a record of a stream may be ahead of its clock in the stages before `end`. A re-key passes that on, and adds
/// what the stages before it hold back, and the tables' own delay, since their changes may be a stream too.
std::int64_t greatest_delay(const scenario& plan, std::size_t end) {
  auto delay = plan.stream.max_delay;
  std::int64_t tables_delay = 0;
  std::int64_t held_back = 0;
  for (const auto& stage : std::span{plan.stages}.first(end)) {
    held_back += make_model_stage(stage)->holds_back();
    auto& greatest = stage.kind == stage_kind::table_join ? tables_delay : delay;
    greatest = std::max(greatest, stage.other.max_delay);
    if (stage.kind == stage_kind::rekey)
      delay += std::exchange(held_back, 0) + std::exchange(tables_delay, 0);
  }
  return delay;
}

/// Adds the tables and the second streams of the stages from `first` to before `end`.
void add_joined_inputs(std::vector<merge_input>& inputs, const scenario& plan, std::size_t first, std::size_t end,
                       std::size_t task) {
  const auto streams_delay = greatest_delay(plan, end);
  for (auto index = first; index < end; ++index) {
    const auto& stage = plan.stages[index];
    const auto is_table = stage.kind == stage_kind::table_join;
    if (!stage.other.name.empty()) {
      inputs.push_back(
          read_partition(stage.other, task, is_table, stage.other.max_delay + (is_table ? streams_delay : 0)));
      inputs.back().join = index;
    }
  }
}

/// Returns the inputs of each task behind a re-key. Its topic's name begins with the group's, which is `rig`.
std::vector<std::vector<merge_input>> rekey(const std::vector<merge_input>& outputs, std::size_t partitions) {
  std::vector<std::vector<merge_input>> tasks(partitions);
  for (std::size_t sender = 0; sender < outputs.size(); ++sender) {
    for (auto& inputs : tasks)
      inputs.push_back({.rank = {true, "rig", sender}, .last_clock = outputs[sender].last_clock});
    for (const auto& [clock, next] : outputs[sender].records) {
      const auto key = handlers::new_key(next.value);
      tasks[partition_of(key, partitions)].back().records.emplace_back(clock, entry{key, next.time, next.value});
    }
  }
  return tasks;
}

} // namespace

outcome run_model(const scenario& plan) {
  outcome all;
  std::vector<std::vector<merge_input>> tasks(plan.stream.partitions.size());
  for (std::size_t task = 0; task < tasks.size(); ++task)
    tasks[task] = {read_partition(plan.stream, task, false, plan.stream.max_delay)};
  std::vector<merge_input> outputs;
  for (std::size_t first = 0, end = 0; first <= plan.stages.size(); first = ++end) {
    while (end < plan.stages.size() && plan.stages[end].kind != stage_kind::rekey)
      ++end;
    outputs.clear();
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      add_joined_inputs(tasks[task], plan, first, end, task);
      outputs.push_back(task_model{plan, first, end, task, all}.run(tasks[task]));
    }
    if (end < plan.stages.size())
      tasks = rekey(outputs, static_cast<std::size_t>(plan.stages[end].first));
  }
  for (std::size_t task = 0; task < outputs.size(); ++task)
    for (const auto& next : outputs[task].records)
      note(all, "out", task, next.second);
  return all;
}

} // namespace weir::test::timed
