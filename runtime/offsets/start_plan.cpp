// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/start_plan.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

/// The marker of a commit, if it was made under the present start position.
std::optional<start_marker> own_marker(const settings& options, const topic_partition& source,
                                       const stored_commit& stored) {
  const auto marker = parse_marker(stored.metadata);
  return marker && marker->start == describe_start(options, source.partition) ? marker : std::nullopt;
}

bool holds(const settings& options, const topic_partition& source, const stored_commit& stored) {
  return options.start_position == start_position::committed || own_marker(options, source, stored);
}

bool wins(const special_start& start, const std::optional<stored_commit>& stored, bool is_supplied) {
  if (start.cause == start_cause::command)
    return true;
  if (start.cause == start_cause::new_cluster)
    return !stored || !parse_marker(stored->metadata);
  // The last commit that the poller tried may have arrived without its knowing.
  return stored && !is_supplied && stored->position >= start.last_commit &&
         stored->position <= std::max(start.last_commit, start.position);
}

} // namespace

partition_list unstarted_partitions(const settings& options, const survey& found) {
  partition_list unstarted;
  std::ranges::copy_if(found.partitions, std::back_inserter(unstarted), [&](const topic_partition& source) {
    const auto stored = found.commits.find(source);
    return stored == found.commits.end() || !holds(options, source, stored->second);
  });
  return unstarted;
}

expected<std::shared_ptr<start_plan>> start_plan::make(std::shared_ptr<const settings> options, const survey& found,
                                                       const special_starts& special) {
  auto plan = std::make_shared<start_plan>(std::move(options));
  return plan->add(found, special).map([&plan] { return plan; });
}

expected<void> start_plan::add(const survey& found, const special_starts& special) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [topic, count] : found.partition_counts)
    partition_counts_[topic] = count;
  for (const auto& source : found.partitions) { // It may have been added, and removed before it started.
    pending_.erase(source);
    special_.erase(source);
  }
  for (const auto& [source, start] : special)
    special_[source] = start;
  partitions_.insert(found.partitions.begin(), found.partitions.end());
  ends_.insert(found.bounds.ends.begin(), found.bounds.ends.end());
  const auto scope_of = [this](const topic_partition& source) { return options_->pattern.empty() ? source.topic : ""; };
  // A partition without a commit is new if its siblings were started when there were more or fewer of them.
  std::set<std::string> changed_scopes;
  for (const auto& [source, stored] : found.commits) {
    committed_.insert(source);
    if (const auto marker = own_marker(*options_, source, stored);
        marker && marker->partitions != scope_size(source.topic))
      changed_scopes.insert(scope_of(source));
  }
  for (const auto& source : unstarted_partitions(*options_, found)) {
    if (special.contains(source))
      continue;
    const auto start =
        resolve(found, source, changed_scopes.contains(scope_of(source)) && !found.commits.contains(source));
    if (!start)
      return fail(start.error());
    pending_[source] = *start;
  }
  return {};
}

expected<offset> start_plan::resolve(const survey& found, const topic_partition& source, bool added_later) const {
  const auto beginning = found.bounds.beginnings.at(source);
  const auto end = found.bounds.ends.at(source);
  auto by_policy = options_->reset == offset_reset::refuse ? no_offset : end;
  if (added_later || options_->reset == offset_reset::earliest)
    by_policy = beginning;
  switch (options_->start_position) {
    case start_position::beginning:
      return beginning;
    case start_position::end:
      return added_later ? beginning : end;
    case start_position::time:
      if (const auto first = found.at_start_time.at(source); first != no_offset)
        return first;
      break;
    case start_position::offset: {
      const auto start = start_offset(*options_, source.partition);
      if (start > end)
        return fail(errc::offset_out_of_range, fmt::format("start offset {} is past the end of {}, which is {}",
                                                           start.value, to_string(source), end.value));
      return start;
    }
    case start_position::committed:
      break;
  }
  return by_policy;
}

expected<stored_commit> start_plan::choose(const topic_partition& source, const std::optional<stored_commit>& stored,
                                           std::optional<offset> supplied, offset beginning) const {
  const std::scoped_lock lock{mutex_};
  const auto marker = stored ? own_marker(*options_, source, *stored) : std::nullopt;
  auto metadata =
      to_metadata(marker.value_or(start_marker{describe_start(*options_, source.partition), scope_size(source.topic)}));
  if (const auto special = special_.find(source);
      special != special_.end() && wins(special->second, stored, supplied.has_value()))
    return stored_commit{special->second.position, std::move(metadata)};
  if (!stored && committed_.contains(source))
    return stored_commit{beginning, std::move(metadata)};
  if (supplied)
    return stored_commit{*supplied, std::move(metadata)};
  const auto pending = pending_.find(source);
  if (stored && (pending == pending_.end() || holds(*options_, source, *stored)))
    return stored_commit{stored->position, std::move(metadata)};
  if (pending == pending_.end())
    return stored_commit{beginning, std::move(metadata)};
  if (pending->second == no_offset)
    return fail(errc::offset_out_of_range,
                to_string(source) + " has no offset to start at, and auto.offset.reset is none; set a start position");
  return stored_commit{pending->second, std::move(metadata)};
}

void start_plan::mark_committed(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  pending_.erase(source);
  special_.erase(source);
  committed_.insert(source);
}

bool start_plan::take_command(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  const auto special = special_.extract(source);
  return special && special.mapped().cause == start_cause::command;
}

bool start_plan::has_had_commit(const topic_partition& source) const {
  const std::scoped_lock lock{mutex_};
  return committed_.contains(source);
}

std::set<topic_partition> start_plan::partitions() const {
  const std::scoped_lock lock{mutex_};
  return partitions_;
}

std::optional<offset> start_plan::stop_at(const topic_partition& source) const {
  if (!options_->until_end)
    return std::nullopt;
  const std::scoped_lock lock{mutex_};
  const auto end = ends_.find(source);
  return end == ends_.end() ? offset{0} : end->second;
}

std::int64_t start_plan::scope_size(const std::string& topic) const {
  if (!options_->pattern.empty())
    return std::ssize(partitions_);
  const auto count = partition_counts_.find(topic);
  return count == partition_counts_.end() ? 0 : count->second;
}

expected<offset> choose_after_reset(offset_reset policy, const topic_partition& source, offset wanted, offset beginning,
                                    offset end) {
  if (wanted >= beginning && wanted <= end)
    return wanted;
  if (policy == offset_reset::refuse)
    return fail(
        errc::offset_out_of_range,
        fmt::format("offset {} of {} is outside its log, which runs from {} to {}, and auto.offset.reset is none",
                    wanted.value, to_string(source), beginning.value, end.value));
  return policy == offset_reset::latest ? end : beginning; // Unless told otherwise, lose the least.
}

} // namespace weir::detail
