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

void partition_rows::add_checkpoint(const checkpoint_mark& added) {
  record.last = std::max(record.last, added.number);
  added_checkpoints_[added.number] = encode(added, "a checkpoint of " + place_);
  checkpoints[added.number] = {added};
}

void partition_rows::drop_checkpoint(checkpoint_number number) {
  checkpoints.erase(number);
  dropped_checkpoints_.push_back(number);
}

std::vector<state_id> partition_rows::kept_states() const {
  for (const auto number : {record.complete, record.prepared})
    std::ignore = find(number); // If one were missing, its runs would pass for unused.
  std::vector<state_id> states;
  states.reserve(checkpoints.size());
  for (const auto& [number, kept] : checkpoints)
    states.push_back(kept.mark.state);
  return states;
}

bool partition_rows::has_key_groups() const {
  return std::ranges::any_of(checkpoints, [](const auto& entry) { return entry.second.key_groups.has_value(); });
}

locked_rows::locked_rows(database& db, std::string region, const std::set<topic_partition>& sources, access kind)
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
  const auto locked = kind == access::reads
                          ? db.run_each("SELECT record FROM weir_partitions" + in_partition(), keys)
                          : db.run_each("INSERT INTO weir_partitions VALUES ($1, $2, $3) ON CONFLICT (region, source) "
                                        "DO UPDATE SET record = weir_partitions.record RETURNING record",
                                        blanks);
  const auto kept = db.run_each("SELECT record FROM weir_checkpoints" + in_partition(), keys);
  for (std::size_t index = 0; auto& [source, rows] : partitions) {
    if (!locked.at(index).empty())
      rows.stored_ = locked[index][0].at(0);
    rows.record = decode_partition(rows.stored_, rows.place_);
    for (const auto& found : kept.at(index++)) {
      auto next = decode_checkpoint(found[0], "a checkpoint of " + rows.place_);
      if (next.mark.number > rows.record.last)
        report_damage(rows.place_ + " has checkpoints that it does not know of");
      rows.checkpoints[next.mark.number] = std::move(next);
    }
  }
}

void locked_rows::save() {
  parameter_lists added;
  parameter_lists dropped;
  parameter_lists records;
  for (auto& [source, rows] : partitions) {
    for (const auto& [number, bytes] : rows.added_checkpoints_)
      added.push_back({region_, rows.source_, as_column(number), bytes});
    for (const auto number : rows.dropped_checkpoints_)
      dropped.push_back({region_, rows.source_, as_column(number)});
    if (auto bytes = encode(rows.record, rows.place_); bytes != rows.stored_)
      records.push_back({region_, rows.source_, rows.stored_ = std::move(bytes)});
  }
  const auto run_each = [this](const std::string& statement, const parameter_lists& lists) {
    if (!lists.empty())
      db_->run_each(statement, lists);
  };
  run_each("DELETE FROM weir_checkpoints" + in_partition() + " AND number = $3", dropped);
  run_each("INSERT INTO weir_checkpoints VALUES ($1, $2, $3, $4)", added);
  run_each("UPDATE weir_partitions SET record = $3" + in_partition(), records);
}

} // namespace weir::detail::sql
