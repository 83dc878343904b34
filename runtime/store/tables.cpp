// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/tables.hpp>

#include <algorithm>
#include <charconv>

namespace weir::detail::sql {

namespace {

constexpr std::string_view partition_columns = "region BYTEA NOT NULL, source BYTEA NOT NULL";

std::string in_partition() {
  return " WHERE region = $1 AND source = $2";
}

std::int64_t as_column(checkpoint_number number) {
  return static_cast<std::int64_t>(number);
}

void create_tables(database& db) {
  const std::string key{partition_columns};
  for (const auto& table :
       {std::string{"weir_format (record BYTEA NOT NULL)"},
        std::string{"weir_regions (region BYTEA PRIMARY KEY, record BYTEA NOT NULL)"},
        "weir_partitions (" + key + ", record BYTEA NOT NULL, PRIMARY KEY (region, source))",
        "weir_checkpoints (" + key +
            ", number BIGINT NOT NULL, record BYTEA NOT NULL, PRIMARY KEY (region, source, number))",
        "weir_states (" + key +
            ", stage BYTEA NOT NULL, key_group BIGINT NOT NULL, number BIGINT NOT NULL, "
            "record BYTEA NOT NULL, PRIMARY KEY (region, source, stage, key_group, number))"})
    db.run("CREATE TABLE " + table, {});
  db.run("INSERT INTO weir_format VALUES ($1)", {std::string(1, static_cast<char>(format_version))});
}

/// A topic's name has no bracket.
topic_partition parse_source(const std::string& text) {
  const auto bracket = text.rfind('[');
  topic_partition source{text.substr(0, bracket), 0};
  std::from_chars(text.data() + std::min(bracket, text.size() - 1) + 1, text.data() + text.size(), source.partition);
  if (to_string(source) != text)
    report_damage("'" + text + "' is no partition");
  return source;
}

bool is_blank(database& db) {
  return !db.has_table("weir_format") && !db.has_table("weir_regions");
}

std::string region_place(const std::string& name) {
  return "the region '" + name + "'";
}

void check_format(database& db) {
  const auto format = db.has_table("weir_format") ? db.run("SELECT record FROM weir_format", {}) : std::vector<row>{};
  if (format.size() != 1 || format[0][0].empty())
    report_damage("its format version is missing");
  check_version(static_cast<std::uint8_t>(format[0][0][0]));
  for (const auto* table : {"weir_regions", "weir_partitions", "weir_checkpoints", "weir_states"})
    if (!db.has_table(table))
      report_damage(std::string{"the table "} + table + " is missing");
}

} // namespace

std::vector<region_layout> stored_regions(database& db) {
  std::vector<region_layout> layouts;
  if (is_blank(db))
    return layouts;
  check_format(db);
  for (const auto& found : db.run("SELECT region, record FROM weir_regions ORDER BY region", {}))
    layouts.push_back(decode_layout(found[1], region_place(found[0])));
  return layouts;
}

region_layout open_region(database& db, const region_layout& wanted) {
  if (is_blank(db))
    create_tables(db);
  check_format(db);
  const auto place = region_place(wanted.name);
  if (const auto found = db.run("SELECT record FROM weir_regions WHERE region = $1", {wanted.name}); !found.empty())
    return decode_layout(found[0][0], place);
  if (!stored_partitions(db, wanted.name).empty())
    report_damage(place + " is missing, but its partitions are there");
  db.run("INSERT INTO weir_regions VALUES ($1, $2)", {wanted.name, encode(wanted, place)});
  return wanted;
}

std::set<topic_partition> stored_partitions(database& db, const std::string& region) {
  std::set<topic_partition> sources;
  for (const auto& found : db.run("SELECT source FROM weir_partitions WHERE region = $1", {region}))
    sources.insert(parse_source(found[0]));
  return sources;
}

partition_rows::partition_rows(database& db, std::string region, const topic_partition& source)
    : db_{&db}, region_{std::move(region)}, source_{to_string(source)},
      place_{source_ + " in the region '" + region_ + "'"} {
  // The update changes nothing, but it locks the row, which neither database's SELECT does in the same words.
  const auto locked = run("INSERT INTO weir_partitions VALUES ($1, $2, $3) ON CONFLICT (region, source) "
                          "DO UPDATE SET record = weir_partitions.record RETURNING record",
                          {encode(record, place_)});
  record = decode_partition(locked.at(0).at(0), place_);
  for (const auto& found : run("SELECT record FROM weir_checkpoints" + in_partition())) {
    auto next = decode_checkpoint(found[0], "a checkpoint of " + place_);
    if (next.mark.number > record.last)
      report_damage(place_ + " has checkpoints that it does not know of");
    checkpoints[next.mark.number] = std::move(next);
  }
}

const checkpoint_record* partition_rows::find(checkpoint_number number) const {
  if (number == checkpoint_number{})
    return nullptr;
  const auto found = checkpoints.find(number);
  if (found == checkpoints.end())
    report_damage("checkpoint " + std::to_string(as_column(number)) + " of " + place_ + " is missing");
  return &found->second;
}

partition_states partition_rows::load_states(const manifest& pieces) const {
  partition_states states;
  for (const auto& [key, number] : pieces) {
    const auto found =
        run("SELECT record FROM weir_states" + in_partition() + " AND stage = $3 AND key_group = $4 AND number = $5",
            {key.stage, std::int64_t{key.key_group}, as_column(number)});
    if (found.empty())
      report_damage(place_of(key, number) + " is missing");
    states[key] = decode_state(found[0][0], place_of(key, number));
  }
  return states;
}

void partition_rows::add_state(const state_key& key, checkpoint_number number, const state_value& value) const {
  run("INSERT INTO weir_states VALUES ($1, $2, $3, $4, $5, $6)",
      {key.stage, std::int64_t{key.key_group}, as_column(number), encode(value, place_of(key, number))});
}

void partition_rows::add_checkpoint(checkpoint_record added) {
  run("INSERT INTO weir_checkpoints VALUES ($1, $2, $3, $4)",
      {as_column(added.mark.number), encode(added, "a checkpoint of " + place_)});
  record.last = added.mark.number;
  checkpoints[record.last] = std::move(added);
}

void partition_rows::drop_checkpoint(checkpoint_number number) {
  const auto pieces = find(number)->pieces;
  checkpoints.erase(number);
  run("DELETE FROM weir_checkpoints" + in_partition() + " AND number = $3", {as_column(number)});
  for (const auto& piece : pieces) {
    const auto needs_it = [&piece](const auto& other) {
      const auto found = other.second.pieces.find(piece.first);
      return found != other.second.pieces.end() && found->second == piece.second;
    };
    if (std::ranges::none_of(checkpoints, needs_it))
      run("DELETE FROM weir_states" + in_partition() + " AND stage = $3 AND key_group = $4 AND number = $5",
          {piece.first.stage, std::int64_t{piece.first.key_group}, as_column(piece.second)});
  }
}

void partition_rows::save() const {
  run("UPDATE weir_partitions SET record = $3" + in_partition(), {encode(record, place_)});
}

std::vector<row> partition_rows::run(const std::string& statement, std::vector<parameter> more) const {
  more.insert(more.begin(), {region_, source_});
  return db_->run(statement, more);
}

std::string partition_rows::place_of(const state_key& key, checkpoint_number number) const {
  return "key group " + std::to_string(key.key_group) + " of the stage '" + key.stage + "' in checkpoint " +
         std::to_string(as_column(number)) + " of " + place_;
}

} // namespace weir::detail::sql
