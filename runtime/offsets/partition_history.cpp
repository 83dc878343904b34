// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/partition_history.hpp>

#include <weir/protocol/detail/record_block.hpp>

namespace weir::detail {

bool partition_past::has_made(const stored_commit& stored) const {
  return ((commit && stored.position == commit->position) || stored.position == tried) &&
         parse_marker(stored.metadata).has_value();
}

partition_past partition_history::of(const topic_partition& source) const {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(source);
  return found == entries_.end() ? partition_past{} : found->second.past;
}

commit_map partition_history::commits(const partition_list& sources) const {
  commit_map found;
  for (const auto& source : sources)
    if (auto commit = of(source).commit)
      found.emplace(source, std::move(*commit));
  return found;
}

void partition_history::note_snapshot(const commit_map& commits) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [source, stored] : commits)
    if (auto& past = entries_[source].past; !past.commit)
      past.commit = stored;
}

void partition_history::note_commit(const topic_partition& source, const stored_commit& stored) {
  const std::scoped_lock lock{mutex_};
  auto& past = entries_[source].past;
  past.commit = stored.position == no_offset ? std::nullopt : std::optional{stored};
  past.tried = no_offset;
}

void partition_history::note_attempt(const topic_partition& source, const stored_commit& tried) {
  const std::scoped_lock lock{mutex_};
  auto& past = entries_[source].past;
  past.tried = tried.position;
  past.tried_metadata = tried.metadata;
}

void partition_history::note_commit_seen(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  auto& known = entries_[source];
  if (known.next_sample)
    known.past.sample = known.next_sample;
  known.next_sample = known.past.latest;
}

void partition_history::note_records(const topic_partition& source, const record_block& records) {
  auto bytes = records.bytes();
  if (bytes.empty())
    return;
  const auto first = record_block::read(bytes);
  if (first.timestamp < 0)
    return;
  const std::scoped_lock lock{mutex_};
  auto& known = entries_[source];
  known.past.latest = {first.offset, timestamp{std::chrono::milliseconds{first.timestamp}}};
  if (!known.past.sample)
    known.past.sample = known.past.latest;
}

void partition_history::note_log(const topic_partition& source, log_identity log) {
  const std::scoped_lock lock{mutex_};
  auto& known = entries_[source];
  if (known.past.is_replaced)
    known = {};
  if (log.topic_id.empty())
    log.topic_id = known.past.log.topic_id;
  known.past.log = std::move(log);
  known.past.lacked_commit = false;
}

void partition_history::note_mark(const topic_partition& source, const log_mark& mark) {
  const std::scoped_lock lock{mutex_};
  entries_[source].past.log.mark = mark;
}

void partition_history::note_move(const topic_partition& source, offset position) {
  const std::scoped_lock lock{mutex_};
  auto& known = entries_[source];
  const auto forget_later = [position](std::optional<record_sample>& sample) {
    if (sample && sample->at >= position)
      sample.reset();
  };
  if (auto& mark = known.past.log.mark) {
    mark->before = std::min(mark->before, position);
    forget_later(mark->sample);
  }
  for (auto* sample : {&known.past.sample, &known.next_sample, &known.past.latest})
    forget_later(*sample);
}

void partition_history::note_missing_commit(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  entries_[source].past.lacked_commit = true;
}

void partition_history::note_replaced(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  entries_[source].past.is_replaced = true;
}

} // namespace weir::detail
