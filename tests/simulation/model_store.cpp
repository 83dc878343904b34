// SPDX-License-Identifier: Apache-2.0
#include "model_store.hpp"

namespace weir::test {

using namespace detail;

expected<void> model_store::transact(const std::map<topic_partition, owner_number>& owners,
                                     const std::function<void()>& change) {
  const auto mode = std::exchange(next_call, failure_mode::none);
  for (const auto& [source, owner] : owners) {
    if (has_fence && rows[source].owner != owner) {
      ++fenced_calls;
      return fail(errc::fenced, "it has been taken");
    }
  }
  if (mode != failure_mode::fails)
    change();
  return mode == failure_mode::none ? expected<void>{} : fail(errc::unreachable, "the store is away");
}

void model_store::complete(const topic_partition& source) {
  auto& stored = rows[source];
  stored.complete = std::exchange(stored.prepared, std::nullopt);
  stored.initial = stored.initial == no_offset ? stored.complete->mark.next : stored.initial;
  on_complete(source, *stored.complete);
}

expected<std::map<topic_partition, restored_partition>> model_store::take(const std::set<topic_partition>& sources) {
  std::map<topic_partition, restored_partition> taken;
  const auto change = [&] {
    for (const auto& source : sources) {
      auto& stored = rows[source];
      auto& result = taken[source] = {
          stored.owner = following(stored.owner), stored.initial, {}, {}, {}, stored.last, {}, stored.output_from};
      if (stored.complete)
        std::tie(result.complete, result.states) = std::pair{stored.complete->mark, stored.complete->states};
      if (stored.prepared)
        result.prepared = stored.prepared->mark;
    }
  };
  return transact({}, change).map([&] { return taken; });
}

namespace {

void apply_changes(const partition_update& update, auto& states) {
  for (const auto& [key, value] : update.changed)
    if (states.erase(key); value)
      states[key] = *value;
}

} // namespace

expected<void> model_store::write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                                  checkpoint_status status) {
  std::map<topic_partition, owner_number> owners;
  for (const auto& [source, update] : updates) {
    owners[source] = update.owner;
    const auto& stored = rows[source];
    const auto base = stored.complete ? name_of(stored.complete->mark) : checkpoint_name{};
    if (has_fence && checks_base && stored.owner == update.owner && (base != update.base || stored.prepared)) {
      ++lost_bases;
      return fail(errc::checkpoint_mismatch, "the store has gone back");
    }
  }
  return transact(owners, [&] {
    for (const auto& [source, update] : updates) {
      auto& stored = rows[source];
      if (update.is_unchanged)
        continue;
      auto& next = stored.prepared.emplace(snapshot{
          {update.owner, stored.last = following(std::max(stored.last, update.after)), update.next, time}, {}});
      stored.output_from = update.output_from;
      if (stored.complete && !update.forgets_the_rest)
        next.states = stored.complete->states;
      apply_changes(update, next.states);
      if (status == checkpoint_status::complete || update.is_certain)
        complete(source);
    }
  });
}

expected<void> model_store::settle(const std::map<topic_partition, owner_number>& owners, bool counts) {
  return transact(owners, [&] {
    for (const auto& [source, owner] : owners) {
      if (counts && rows[source].prepared)
        complete(source);
      rows[source].prepared.reset();
    }
  });
}

} // namespace weir::test
