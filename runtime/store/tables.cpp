// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/tables.hpp>

#include <algorithm>
#include <charconv>

namespace weir::detail::sql {

namespace {

void create_partition_table(database& db, const std::string& name, const std::string& columns, const std::string& key) {
  db.run("CREATE TABLE " + name + " (region BYTEA NOT NULL, source BYTEA NOT NULL, " + columns +
             "record BYTEA NOT NULL, PRIMARY KEY (region, source" + key + "))",
         {});
}

void create_run_tables(database& db) {
  create_partition_table(db, "weir_runs", "run BYTEA NOT NULL, ", ", run");
  create_partition_table(db, "weir_chunks", "run BYTEA NOT NULL, number BIGINT NOT NULL, ", ", run, number");
}

std::string format_record() {
  return {static_cast<char>(format_version)};
}

void create_tables(database& db) {
  db.run("CREATE TABLE weir_format (record BYTEA NOT NULL)", {});
  db.run("CREATE TABLE weir_regions (region BYTEA PRIMARY KEY, record BYTEA NOT NULL)", {});
  create_partition_table(db, "weir_partitions", "", "");
  create_partition_table(db, "weir_checkpoints", "number BIGINT NOT NULL, ", ", number");
  create_run_tables(db);
  db.run("INSERT INTO weir_format VALUES ($1)", {format_record()});
}

bool is_blank(database& db) {
  return !db.has_table("weir_format") && !db.has_table("weir_regions");
}

/// Returns the store's version.
std::uint8_t check_format(database& db) {
  const auto format = db.has_table("weir_format") ? db.run("SELECT record FROM weir_format", {}) : std::vector<row>{};
  if (format.size() != 1 || format[0][0].empty())
    report_damage("its format version is missing");
  const auto version = static_cast<std::uint8_t>(format[0][0][0]);
  check_version(version);
  std::vector<std::string> tables{"weir_regions", "weir_partitions", "weir_checkpoints"};
  if (version == 1)
    tables.emplace_back("weir_states");
  else
    tables.insert(tables.end(), {"weir_runs", "weir_chunks"});
  for (const auto& table : tables)
    if (!db.has_table(table))
      report_damage("the table " + table + " is missing");
  return version;
}

std::set<topic_partition> sources_where(database& db, const std::string& condition,
                                        const std::vector<parameter>& parameters) {
  const auto statement = "SELECT source FROM weir_partitions WHERE " + condition +
                         " UNION SELECT source FROM weir_checkpoints WHERE " + condition;
  std::set<topic_partition> sources;
  for (const auto& found : db.run(statement, parameters))
    sources.insert(parse_source(found[0]));
  return sources;
}

} // namespace

bool open_tables(database& db, if_missing missing) {
  if (missing == if_missing::create && is_blank(db))
    create_tables(db);
  const bool has_version1 = check_format(db) == 1;
  if (has_version1 && !db.has_table("weir_runs"))
    create_run_tables(db);
  return has_version1;
}

void drop_version1_if_unused(database& db) {
  const auto has_version1 = [&db](const std::string& table) {
    return !db.run("SELECT region FROM " + table + " WHERE substr(record, 1, 1) = $1 LIMIT 1", {"\1"}).empty();
  };
  if (check_format(db) != 1 || has_version1("weir_regions") || has_version1("weir_checkpoints") ||
      !db.run("SELECT region FROM weir_states LIMIT 1", {}).empty())
    return;
  db.run("DROP TABLE weir_states", {});
  db.run("UPDATE weir_format SET record = $1", {format_record()});
}

std::vector<region_layout> stored_regions(database& db) {
  std::vector<region_layout> layouts;
  if (is_blank(db))
    return layouts;
  check_format(db);
  for (const auto& found : db.run("SELECT region, record FROM weir_regions ORDER BY region", {}))
    layouts.push_back(decode_layout(found[1], region_place(found[0])));
  return layouts;
}

std::optional<region_layout> stored_layout(database& db, const std::string& region) {
  const auto found = db.run("SELECT record FROM weir_regions WHERE region = $1", {region});
  return found.empty() ? std::nullopt : std::optional{decode_layout(found[0][0], region_place(region))};
}

void store_layout(database& db, const region_layout& layout) {
  db.run("INSERT INTO weir_regions VALUES ($1, $2) ON CONFLICT (region) DO UPDATE SET record = $2 "
         "WHERE weir_regions.record <> $2",
         {layout.name, encode(layout, region_place(layout.name))});
}

std::map<topic_partition, partition_record> stored_partitions(database& db, const std::string& region) {
  std::map<topic_partition, partition_record> records;
  for (const auto& found : db.run("SELECT source, record FROM weir_partitions WHERE region = $1", {region})) {
    const auto source = parse_source(found[0]);
    records[source] = decode_partition(found[1], partition_place(region, source));
  }
  return records;
}

std::set<topic_partition> stored_sources(database& db, const std::string& region) {
  return sources_where(db, "region = $1", {region});
}

std::set<topic_partition> version1_sources(database& db, const std::string& region) {
  return sources_where(db, "region = $1 AND substr(record, 1, 1) = $2", {region, "\1"});
}

topic_partition parse_source(const std::string& text) {
  const auto bracket = text.rfind('[');
  topic_partition source{text.substr(0, bracket), 0};
  std::from_chars(text.data() + std::min(bracket, text.size() - 1) + 1, text.data() + text.size(), source.partition);
  if (to_string(source) != text)
    report_damage("'" + text + "' is no partition");
  return source;
}

std::string region_place(const std::string& region) {
  return "the region '" + region + "'";
}

std::string partition_place(const std::string& region, const topic_partition& source) {
  return to_string(source) + " in " + region_place(region);
}

} // namespace weir::detail::sql
