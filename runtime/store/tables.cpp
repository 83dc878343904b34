// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/tables.hpp>

#include <algorithm>
#include <charconv>

namespace weir::detail::sql {

namespace {

constexpr std::string_view partition_columns = "region BYTEA NOT NULL, source BYTEA NOT NULL";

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

/// Parses `topic[partition]`, which is unambiguous because a topic's name has no bracket.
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

region_layout open_region(database& db, const region_layout& wanted, if_missing missing) {
  if (missing == if_missing::create && is_blank(db))
    create_tables(db);
  check_format(db);
  const auto place = region_place(wanted.name);
  if (const auto found = db.run("SELECT record FROM weir_regions WHERE region = $1", {wanted.name}); !found.empty())
    return decode_layout(found[0][0], place);
  if (!stored_partitions(db, wanted.name).empty())
    report_damage(place + " is missing, but its partitions are there");
  if (missing == if_missing::refuse)
    report_damage(place + " was deleted while in use");
  db.run("INSERT INTO weir_regions VALUES ($1, $2)", {wanted.name, encode(wanted, place)});
  return wanted;
}

std::map<topic_partition, partition_record> stored_partitions(database& db, const std::string& region) {
  std::map<topic_partition, partition_record> records;
  for (const auto& found : db.run("SELECT source, record FROM weir_partitions WHERE region = $1", {region})) {
    const auto source = parse_source(found[0]);
    records[source] = decode_partition(found[1], partition_place(region, source));
  }
  return records;
}

std::string partition_place(const std::string& region, const topic_partition& source) {
  return to_string(source) + " in " + region_place(region);
}

} // namespace weir::detail::sql
