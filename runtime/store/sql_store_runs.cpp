// SPDX-License-Identifier: Apache-2.0
// The part of `sql_store` that reads, merges and deletes runs.
#include <weir/runtime/store/sql_store.hpp>

#include <weir/runtime/store/layout_changes.hpp>
#include <weir/runtime/store/run_merger.hpp>
#include <weir/runtime/store/version1.hpp>

namespace weir::detail {

using namespace sql;

namespace {

template <class T>
T value_or_throw(expected<T> result) {
  if (!result)
    throw failure{result.error().code, result.error().message};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// Reads one partition's entries in order.
struct partition_cursor {
  run_merger merger;
  chunk_reader read;
};

partition_cursor cursor_of(const run_rows& tables, const topic_partition& source, state_id state) {
  return {{source, tables.require_chain(source, tables.load({source}).at(source), state)},
          [&tables](const std::vector<chunk_place>& places) { return tables.read(places); }};
}

/// The whole state is in memory, as it had to be for the release that wrote it.
partition_cursor cursor_of(const topic_partition& source, entry_list entries) {
  return {{source, {make_delta({}, 0, entries, 1)}}, [entries = std::move(entries)](const auto& /*places*/) mutable {
            std::vector<entry_list> chunks;
            chunks.push_back(std::move(entries));
            return chunks;
          }};
}

void visit_in_order(std::map<topic_partition, partition_cursor>& cursors,
                    const std::function<void(const topic_partition&, const entry_view&)>& visit) {
  using position = std::pair<entry_view, std::pair<const topic_partition, partition_cursor>*>;
  const auto comes_later = [](const position& left, const position& right) {
    return std::tie(left.first.key, left.second->first) > std::tie(right.first.key, right.second->first);
  };
  std::vector<position> heap;
  const auto advance = [&](auto& cursor) {
    if (const auto next = value_or_throw(cursor.second.merger.next(cursor.second.read))) {
      heap.emplace_back(*next, &cursor);
      std::ranges::push_heap(heap, comes_later);
    }
  };
  std::ranges::for_each(cursors, advance);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, comes_later);
    const auto [entry, cursor] = heap.back();
    heap.pop_back();
    if (entry.value)
      visit(cursor->first, entry);
    advance(*cursor);
  }
}

} // namespace

expected<std::vector<entry_list>> sql_store::read_chunks(const std::vector<chunk_place>& places) {
  std::vector<entry_list> chunks;
  return transact(*db_, access::reads, [&] { chunks = run_rows{*db_, layout_.name}.read(places); }).map([&] {
    return std::move(chunks);
  });
}

expected<std::map<topic_partition, pruned_partition>> sql_store::prune(const owner_map& owners) {
  std::map<topic_partition, pruned_partition> pruned;
  const auto work = [&](const locked_rows& locked) {
    const run_rows tables{*db_, layout_.name};
    const auto runs = tables.load(sources_of(owners));
    placed_runs unused;
    for (const auto& [source, rows] : locked.partitions) {
      require_owner(rows, source, owners.at(source));
      auto usage = tables.require_usage(source, runs.at(source), rows.kept_states());
      for (const auto& next : usage.unused)
        unused.emplace_back(source, next);
      pruned[source] = {std::move(usage.shared), !usage.unused.empty()};
    }
    for (const auto& source : tables.drop_stray_chunks(runs))
      pruned[source].has_more = true;
    tables.drop(unused);
  };
  return change([&] { return sources_of(owners); }, work).map([&] { return std::move(pruned); });
}

expected<void> sql_store::write_merge(const merge_part& part) {
  const auto& source = part.first.source;
  std::vector<chunk_row> chunks;
  for (auto place = part.first; const auto& entries : part.chunks) {
    chunks.emplace_back(layout_.name, place, entries);
    ++place.number;
  }
  const auto work = [&](const locked_rows& locked) {
    const auto& rows = locked.partitions.at(source);
    require_owner(rows, source, part.owner);
    const run_rows tables{*db_, layout_.name};
    tables.add(chunks);
    if (!part.result)
      return;
    require_same_stages(present_layout(), layout_);
    const auto usage = tables.require_usage(source, tables.load({source}).at(source), rows.kept_states());
    if (!can_merge(usage, part.inputs) || !tables.has_all_chunks(source, *part.result))
      throw failure{errc::checkpoint_mismatch,
                    "the stored state of " + to_string(source) + " has changed while it was being merged"};
    placed_runs replaced;
    for (const auto& next : usage.shared)
      if (std::ranges::count(part.inputs, next.id) > 0)
        replaced.emplace_back(source, next);
    tables.drop(replaced);
    tables.add(placed_runs{{source, *part.result}});
  };
  return change([&] { return std::set{source}; }, work);
}

expected<void> sql_store::visit(const std::set<topic_partition>& sources, checkpoint_number number,
                                const entry_visitor& each) {
  return transact(*db_, access::reads, [&] {
    db_->allow_idling();
    const auto layout = present_layout();
    const run_rows tables{*db_, layout.name};
    const locked_rows found{*db_, layout.name, sources, access::reads};
    std::map<topic_partition, partition_cursor> cursors;
    for (const auto& [source, rows] : found.partitions) {
      if (number != checkpoint_number{})
        require_kept(rows, source, number);
      const auto* chosen = rows.find(number == checkpoint_number{} ? rows.record.complete : number);
      if (chosen && chosen->key_groups)
        cursors.emplace(source,
                        cursor_of(source, key_group_reader{*db_, layout, source}.changes({}, *chosen->key_groups)));
      else if (chosen)
        cursors.emplace(source, cursor_of(tables, source, chosen->mark.state));
    }
    std::map<stage_id, std::string> names;
    for (const auto& [name, id] : layout.stages)
      names[id] = without_kind(name);
    visit_in_order(cursors, [&](const topic_partition& source, const entry_view& entry) {
      if (const auto stage = names.find(stage_of(entry.key)); stage != names.end())
        value_or_throw(each(stage->second, source, entry));
    });
  });
}

} // namespace weir::detail
