// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/locked_rows.hpp>

#include <weir/runtime/store/tables.hpp>

#include <algorithm>

namespace weir::detail::sql {

namespace {

using parameter_lists = std::vector<std::vector<parameter>>;

std::string in_partition() {
  return " WHERE region = $1 AND source = $2";
}

std::string in_key_group() {
  return in_partition() + " AND stage = $3 AND key_group = $4 AND number = $5";
}

std::int64_t as_column(checkpoint_number number) {
  return static_cast<std::int64_t>(number);
}

} // namespace

const checkpoint_record* partition_rows::find(checkpoint_number number) const {
  if (number == checkpoint_number{})
    return nullptr;
  const auto found = checkpoints.find(number);
  if (found == checkpoints.end())
    report_damage("checkpoint " + std::to_string(as_column(number)) + " of " + place_ + " is missing");
  return &found->second;
}

void partition_rows::add_state(const state_key& key, checkpoint_number number, const state_value& value) {
  added_states_[{key, number}] = encode(value, place_of(key, number));
}

void partition_rows::add_checkpoint(checkpoint_record added) {
  record.last = added.mark.number;
  added_checkpoints_[record.last] = encode(added, "a checkpoint of " + place_);
  checkpoints[record.last] = std::move(added);
}

void partition_rows::drop_checkpoint(checkpoint_number number) {
  const auto state_versions = find(number)->state_versions;
  checkpoints.erase(number);
  dropped_checkpoints_.push_back(number);
  for (const auto& next : state_versions) {
    const auto needs_it = [&next](const auto& other) {
      const auto found = other.second.state_versions.find(next.first);
      return found != other.second.state_versions.end() && found->second == next.second;
    };
    if (std::ranges::none_of(checkpoints, needs_it))
      dropped_states_.emplace_back(next);
  }
}

std::string partition_rows::place_of(const state_key& key, checkpoint_number number) const {
  return "key group " + std::to_string(key.key_group) + " of the stage '" + key.stage + "' in checkpoint " +
         std::to_string(as_column(number)) + " of " + place_;
}

locked_rows::locked_rows(database& db, std::string region, const std::set<topic_partition>& sources)
    : db_{&db}, region_{std::move(region)} {
  parameter_lists blanks;
  parameter_lists keys;
  for (const auto& source : sources) {
    auto& rows = partitions[source];
    rows.source_ = to_string(source);
    rows.place_ = partition_place(region_, source);
    rows.stored_ = encode(rows.record, rows.place_);
    blanks.push_back({region_, rows.source_, rows.stored_});
    keys.push_back({region_, rows.source_});
  }
  // The update changes nothing, but it locks the row, which neither database's SELECT does in the same words.
  const auto locked = db.run_each("INSERT INTO weir_partitions VALUES ($1, $2, $3) ON CONFLICT (region, source) "
                                  "DO UPDATE SET record = weir_partitions.record RETURNING record",
                                  blanks);
  const auto kept = db.run_each("SELECT record FROM weir_checkpoints" + in_partition(), keys);
  for (std::size_t index = 0; auto& [source, rows] : partitions) {
    rows.stored_ = locked.at(index).at(0).at(0);
    rows.record = decode_partition(rows.stored_, rows.place_);
    for (const auto& found : kept.at(index++)) {
      auto next = decode_checkpoint(found[0], "a checkpoint of " + rows.place_);
      if (next.mark.number > rows.record.last)
        report_damage(rows.place_ + " has checkpoints that it does not know of");
      rows.checkpoints[next.mark.number] = std::move(next);
    }
  }
}

std::map<topic_partition, partition_states>
locked_rows::load_states(const std::map<topic_partition, checkpoint_number>& numbers) const {
  struct wanted_state {
    state_value* target;
    std::string place;
  };
  std::map<topic_partition, partition_states> states;
  std::vector<wanted_state> wanted;
  parameter_lists keys;
  for (const auto& [source, chosen] : numbers) {
    const auto& rows = partitions.at(source);
    auto& loaded = states[source];
    const auto* checkpoint = rows.find(chosen);
    if (!checkpoint)
      continue;
    for (const auto& [key, number] : checkpoint->state_versions) {
      wanted.push_back({&loaded[key], rows.place_of(key, number)});
      keys.push_back({region_, rows.source_, key.stage, std::int64_t{key.key_group}, as_column(number)});
    }
  }
  auto results = db_->run_each("SELECT record FROM weir_states" + in_key_group(), keys);
  for (std::size_t index = 0; const auto& [target, place] : wanted) {
    const auto found = std::move(results.at(index++)); // The move frees the row, so that no state is in memory twice.
    if (found.empty())
      report_damage(place + " is missing");
    *target = decode_state(found[0][0], place);
  }
  return states;
}

void locked_rows::save() {
  parameter_lists added_states;
  parameter_lists added_checkpoints;
  parameter_lists dropped_states;
  parameter_lists dropped_checkpoints;
  parameter_lists records;
  for (auto& [source, rows] : partitions) {
    for (const auto& [added, bytes] : rows.added_states_)
      added_states.push_back({region_, rows.source_, added.first.stage, std::int64_t{added.first.key_group},
                              as_column(added.second), bytes});
    for (const auto& [number, bytes] : rows.added_checkpoints_)
      added_checkpoints.push_back({region_, rows.source_, as_column(number), bytes});
    for (const auto& [key, number] : rows.dropped_states_)
      dropped_states.push_back({region_, rows.source_, key.stage, std::int64_t{key.key_group}, as_column(number)});
    for (const auto number : rows.dropped_checkpoints_)
      dropped_checkpoints.push_back({region_, rows.source_, as_column(number)});
    if (auto bytes = encode(rows.record, rows.place_); bytes != rows.stored_)
      records.push_back({region_, rows.source_, rows.stored_ = std::move(bytes)});
  }
  db_->run_each("INSERT INTO weir_states VALUES ($1, $2, $3, $4, $5, $6)", added_states);
  db_->run_each("INSERT INTO weir_checkpoints VALUES ($1, $2, $3, $4)", added_checkpoints);
  db_->run_each("DELETE FROM weir_states" + in_key_group(), dropped_states);
  db_->run_each("DELETE FROM weir_checkpoints" + in_partition() + " AND number = $3", dropped_checkpoints);
  db_->run_each("UPDATE weir_partitions SET record = $3" + in_partition(), records);
}

} // namespace weir::detail::sql
