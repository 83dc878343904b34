// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/version1.hpp>

#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/store/tables.hpp>

#include <isa-l/crc64.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::sql {

namespace {

/// A key group is a version, and then each key and its state, both sized. Version 2 is of a stage that runs
/// interceptors, and first lists the keys that were stored without them. Returns false if the bytes are not that.
bool parse_key_group(std::string_view bytes, stage_id stage, std::uint32_t state_version, entry_list& entries) {
  std::uint8_t version = 0;
  std::uint32_t count = 0;
  if (!wire::get(bytes, version) || (version != 1 && (version != 2 || !wire::get(bytes, count))))
    return false;
  std::set<std::optional<std::string_view>> raw_keys;
  std::optional<std::string_view> key;
  for (; count > 0 && wire::get_sized(bytes, key); --count)
    raw_keys.insert(key);
  for (std::optional<std::string_view> state; !bytes.empty();) {
    if (!wire::get_sized(bytes, key) || !wire::get_sized(bytes, state) || !state)
      return false;
    entries.add(
        {state_key(stage, key), tagged_value({state_version, false, version == 2 && !raw_keys.contains(key)}, *state)});
  }
  return count == 0;
}

void add_differences(const entry_list& before, const entry_list& after, entry_list& changes) {
  for (std::size_t index = 0; index < before.size(); ++index) {
    changes.growth -= static_cast<std::int64_t>(before[index].live_bytes());
    if (!after.find(before[index].key))
      changes.add({before[index].key, std::nullopt});
  }
  for (std::size_t index = 0; index < after.size(); ++index) {
    changes.growth += static_cast<std::int64_t>(after[index].live_bytes());
    if (const auto old = before.find(after[index].key); !old || old->value != after[index].value)
      changes.add(after[index]);
  }
}

/// The line follows from the state alone. So a migration that is tried again, or by two processes at once, writes the
/// same chunks to the same rows, and takes their space only once.
std::uint64_t line_of(state_id parent, const entry_list& changes) {
  const auto bytes = changes.bytes();
  return crc64_ecma_refl(parent.line ^ chunk_bytes, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

/// Saving a partition's row writes it in the present version, which the earlier release refuses.
partition_rows shut_out_version1(database& db, const std::string& region, const topic_partition& source) {
  partition_rows rows;
  in_transaction(db, access::writes, [&] {
    locked_rows locked{db, region, {source}};
    rows = locked.partitions.at(source);
    locked.save();
  });
  return rows;
}

void publish_converted(database& db, const std::string& region, const topic_partition& source,
                       const key_group_reader::converted& made) {
  locked_rows locked{db, region, {source}};
  auto& rows = locked.partitions.at(source);
  if (!rows.has_key_groups()) // Another process was quicker.
    return;
  const run_rows tables{db, region};
  if (!std::ranges::all_of(made.runs, [&](const auto& run) { return tables.has_all_chunks(source, run.second); }))
    throw failure{errc::checkpoint_mismatch,
                  "the stored state of " + to_string(source) + " has changed while it was being migrated"};
  for (const auto& next : made.checkpoints) {
    rows.drop_checkpoint(next.number);
    rows.add_checkpoint(next);
  }
  locked.save();
  tables.add(made.runs);
  if (db.has_table("weir_states")) // Checkpoints without state do not need it.
    db.run("DELETE FROM weir_states WHERE region = $1 AND source = $2", {region, to_string(source)});
}

} // namespace

entry_list key_group_reader::read(const manifest& groups, const key_group_name& name) const {
  entry_list entries;
  const auto listed = groups.find(name);
  if (listed == groups.end())
    return entries;
  const auto& [stage, key_group] = name;
  const auto number = static_cast<std::int64_t>(listed->second);
  const auto place = fmt::format("key group {} of the stage '{}' in checkpoint {} of {}", key_group, stage, number,
                                 partition_place(layout_->name, source_));
  const auto found = db_->run("SELECT record FROM weir_states WHERE region = $1 AND source = $2 AND stage = $3 AND "
                              "key_group = $4 AND number = $5",
                              {layout_->name, to_string(source_), stage, std::int64_t{key_group}, number});
  const auto id = layout_->stages.find(stage);
  if (found.empty() || id == layout_->stages.end())
    report_damage(place + " is missing");
  const auto [version, bytes] = decode_key_group(found[0][0], place);
  if (stage == assignment_stage)
    entries.add({state_key(id->second, std::nullopt), tagged_value({version}, bytes)});
  else if (!parse_key_group(bytes, id->second, version, entries))
    report_damage(place + " is cut short");
  entries.sort();
  return entries;
}

entry_list key_group_reader::changes(const manifest& from, const manifest& to) const {
  manifest different;
  std::ranges::set_symmetric_difference(from, to, std::inserter(different, different.end()));
  entry_list changes;
  for (const auto& [name, number] : different)
    add_differences(read(from, name), read(to, name), changes);
  changes.sort();
  return changes;
}

key_group_reader::converted
key_group_reader::convert(const partition_rows& rows,
                          const std::function<void(const std::vector<chunk_row>&)>& store) const {
  constexpr std::size_t chunks_at_once = 32;
  std::ignore = rows.kept_states();
  converted made;
  manifest previous;
  state_id state;
  for (const auto& [number, kept] : rows.checkpoints) {
    auto groups = kept.key_groups.value_or(manifest{});
    if (const auto changed = changes(previous, groups); !changed.empty()) {
      const auto parts = changed.split(chunk_bytes);
      const auto& run =
          made.runs.emplace_back(source_, make_delta(state, line_of(state, changed), changed, parts.size())).second;
      std::vector<chunk_row> chunks;
      for (std::uint32_t index = 0; index < parts.size(); ++index) {
        chunks.emplace_back(layout_->name, chunk_place{source_, run.id, index}, parts[index]);
        if (chunks.size() == chunks_at_once || index + 1 == parts.size())
          store(std::exchange(chunks, {}));
      }
      state = run.result();
    }
    made.checkpoints.emplace_back(kept.mark).state = state;
    previous = std::move(groups);
  }
  return made;
}

void migrate_partition(database& db, const region_layout& layout, const topic_partition& source) {
  const auto rows = shut_out_version1(db, layout.name, source);
  if (!rows.has_key_groups())
    return;
  try {
    // The key groups no longer change, so they are read outside a transaction, which would keep others waiting.
    const auto made = key_group_reader{db, layout, source}.convert(rows, [&](const std::vector<chunk_row>& chunks) {
      in_transaction(db, access::writes, [&] { run_rows{db, layout.name}.add(chunks); });
    });
    in_transaction(db, access::writes, [&] { publish_converted(db, layout.name, source, made); });
  } catch (const failure&) {
    if (shut_out_version1(db, layout.name, source).has_key_groups()) // Otherwise another process has deleted them.
      throw;
  }
}

void migrate_region(database& db, const region_layout& layout) {
  std::set<topic_partition> sources;
  in_transaction(db, access::reads, [&] { sources = version1_sources(db, layout.name); });
  for (const auto& source : sources)
    migrate_partition(db, layout, source);
  in_transaction(db, access::changes_tables, [&] { drop_version1_if_unused(db); });
}

} // namespace weir::detail::sql
