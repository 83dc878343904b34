// SPDX-License-Identifier: Apache-2.0
#include "model_store.hpp"

#include <algorithm>

namespace weir::test {

using namespace detail;

namespace {

constexpr std::size_t model_chunk_bytes = 24;

template <class T>
T require_stored(std::optional<T> found) {
  if (!found)
    throw std::logic_error{"a checkpoint's state is not whole in the store"};
  return std::move(*found);
}

bool has_run(const model_store::row& stored, run_id id) {
  return std::ranges::count(stored.runs, id, &run_info::id) > 0;
}

std::optional<std::string> find_chunk(const model_store::row& stored, run_id run, std::uint32_t number) {
  const auto found = stored.chunks.find({run, number});
  return found == stored.chunks.end() ? std::nullopt : std::optional{found->second};
}

} // namespace

run_list model_store::row::chain(state_id wanted) const {
  return require_stored(chain_to(runs, wanted));
}

run_usage model_store::row::usage() const {
  std::vector<state_id> kept;
  kept.reserve(complete.size() + 1);
  for (const auto& next : complete)
    kept.push_back(next.state);
  if (prepared)
    kept.push_back(prepared->state);
  return require_stored(usage_of(runs, kept));
}

model_store::state model_store::row::read(state_id wanted) const {
  state found;
  for (const auto& run : chain(wanted)) {
    for (std::uint32_t number = 0; number < run.chunks; ++number) {
      const auto chunk = require_stored(find_chunk(*this, run.id, number));
      for (std::string_view rest = chunk; !rest.empty();) {
        if (const auto [key, value] = take_entry(rest); value)
          found[std::string{key}] = *value;
        else
          found.erase(std::string{key});
      }
    }
  }
  return found;
}

expected<void> model_store::transact(const owner_map& owners, const std::function<void()>& change) {
  const auto mode = std::exchange(next_call, failure_mode::none);
  for (const auto& [source, owner] : owners) {
    if (has_fence && rows[source].owner != owner) {
      ++events["fenced"];
      return fail(errc::fenced, "it has been taken");
    }
  }
  if (mode != failure_mode::fails)
    change();
  return mode == failure_mode::none ? expected<void>{} : fail(errc::unreachable, "the store is away");
}

void model_store::complete(row& stored) const {
  const auto mark = stored.complete.emplace_back(require_stored(std::exchange(stored.prepared, std::nullopt)));
  if (stored.complete.size() > 2)
    stored.complete.pop_front();
  stored.initial = stored.initial == no_offset ? mark.next : stored.initial;
  on_change(mark, stored.read(mark.state));
}

expected<std::map<topic_partition, restored_partition>> model_store::take(const std::set<topic_partition>& sources) {
  std::map<topic_partition, restored_partition> taken;
  const auto change = [&] {
    for (const auto& source : sources) {
      auto& stored = rows[source];
      taken[source] = {stored.owner = following(stored.owner),
                       stored.initial,
                       stored.complete.empty() ? std::nullopt : std::optional{stored.newest()},
                       stored.prepared,
                       stored.chain(stored.newest().state),
                       stored.last,
                       {},
                       stored.output_from};
    }
  };
  return transact({}, change).map([&] { return taken; });
}

expected<void> model_store::write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                                  checkpoint_status status) {
  owner_map owners;
  for (const auto& [source, update] : updates) {
    owners[source] = update.owner;
    const auto& stored = rows[source];
    const auto base = stored.newest();
    if (has_fence && checks_base && stored.owner == update.owner &&
        (name_of(base) != update.base || base.state != update.base_state || stored.prepared)) {
      ++events["lost base"];
      return fail(errc::checkpoint_mismatch, "the store has gone back");
    }
  }
  return transact(owners, [&] {
    for (const auto& [source, update] : updates) {
      auto& stored = rows[source];
      if (update.is_unchanged)
        continue;
      stored.last = following(std::max(stored.last, update.after));
      stored.prepared = {update.owner, stored.last, update.next, time, false, update.state()};
      stored.output_from = update.output_from;
      if (update.has_changes()) {
        const auto parts = update.changed->split(model_chunk_bytes);
        stored.runs.push_back(make_delta(update.parent(), update.line, *update.changed, parts.size()));
        for (std::uint32_t number = 0; const auto part : parts)
          stored.chunks[{stored.runs.back().id, number++}] = part;
      }
      if (status == checkpoint_status::complete || update.is_certain)
        complete(stored);
    }
  });
}

expected<void> model_store::settle(const owner_map& owners, bool counts) {
  return transact(owners, [&] {
    for (const auto& [source, owner] : owners) {
      if (counts && rows[source].prepared)
        complete(rows[source]);
      rows[source].prepared.reset();
    }
  });
}

expected<std::vector<entry_list>> model_store::read_chunks(const std::vector<chunk_place>& places) {
  std::vector<entry_list> chunks;
  for (const auto& [source, run, number] : places) {
    if (!has_run(rows[source], run))
      return fail(errc::checkpoint_mismatch, "the run is gone");
    chunks.push_back(require_stored(entry_list::parse(require_stored(find_chunk(rows[source], run, number)))));
  }
  return transact({}, [] {}).map([&chunks] { return std::move(chunks); });
}

expected<std::map<topic_partition, pruned_partition>> model_store::prune(const owner_map& owners) {
  std::map<topic_partition, pruned_partition> pruned;
  const auto change = [&] {
    for (const auto& [source, owner] : owners) {
      auto& stored = rows[source];
      const auto usage = stored.usage();
      events["pruned"] += std::erase_if(stored.runs, [&](const run_info& run) {
        return std::ranges::count(usage.unused, run.id, &run_info::id) > 0;
      });
      std::erase_if(stored.chunks, [&](const auto& chunk) { return !has_run(stored, chunk.first.first); });
      pruned[source] = {usage.shared};
    }
  };
  return transact(owners, change).map([&] { return pruned; });
}

expected<void> model_store::write_merge(const merge_part& part) {
  bool is_refused = false;
  const auto change = [&] {
    auto& stored = rows[part.first.source];
    for (auto number = part.first.number; const auto& chunk : part.chunks)
      stored.chunks[{part.first.run, number++}] = chunk;
    if (!part.result)
      return;
    const auto is_own = [&part](const auto& chunk) { return chunk.first.first == part.first.run; };
    is_refused = !can_merge(stored.usage(), part.inputs) ||
                 std::ranges::count_if(stored.chunks, is_own) != std::int64_t{part.result->chunks};
    if (!is_refused)
      publish(stored, part, *part.result);
  };
  return transact({{part.first.source, part.owner}}, change).and_then([&is_refused] {
    return is_refused ? fail(errc::checkpoint_mismatch, "the runs have changed") : expected<void>{};
  });
}

void model_store::publish(row& stored, const merge_part& part, const run_info& result) {
  std::erase_if(stored.runs, [&part](const run_info& run) { return std::ranges::count(part.inputs, run.id) > 0; });
  stored.runs.push_back(result);
  ++events[result.is_snapshot() ? "snapshot" : "merged deltas"];
  for (const auto& kept : stored.complete)
    on_change(kept, stored.read(kept.state));
}

} // namespace weir::test
