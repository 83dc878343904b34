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

bool is_started(const settings& options, const topic_partition& source, const stored_commit& stored) {
  return options.start_position == start_position::committed || own_marker(options, source, stored);
}

/// `tried` is the last commit that the poller tried, which may have arrived without its knowing.
bool wins(const special_start& start, const std::optional<stored_commit>& stored, bool is_supplied, offset tried) {
  if (start.cause == start_cause::command)
    return true;
  const bool is_weirs = stored && parse_marker(stored->metadata);
  if (start.cause == start_cause::new_cluster)
    return !is_weirs;
  return stored && is_weirs && !is_supplied &&
         (stored->position == tried ||
          (stored->position >= start.last_commit && stored->position <= std::max(start.last_commit, start.position)));
}

} // namespace

partition_list unstarted_partitions(const settings& options, const cluster_snapshot& found) {
  partition_list unstarted;
  std::ranges::copy_if(found.partitions, std::back_inserter(unstarted), [&](const topic_partition& source) {
    const auto stored = found.commits.find(source);
    return stored == found.commits.end() || !is_started(options, source, stored->second);
  });
  return unstarted;
}

expected<std::shared_ptr<start_plan>> start_plan::make(std::shared_ptr<const settings> options,
                                                       const cluster_snapshot& found, const special_starts& special) {
  auto plan = std::make_shared<start_plan>(std::move(options));
  return plan->add(found, special).map([&plan] { return plan; });
}

expected<void> start_plan::add(const cluster_snapshot& found, const special_starts& special) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [topic, count] : found.partition_counts)
    partition_counts_[topic] = count;
  // A partition may have been added before, and removed before it started.
  for (const auto& source : found.partitions) {
    pending_.erase(source);
    special_.erase(source);
  }
  for (const auto& [source, start] : special)
    special_[source] = start;
  history_.note_snapshot(found.commits);
  for (const auto& [source, log] : found.logs)
    if (!history_.of(source).log.mark)
      history_.note_log(source, log);
  partitions_.insert(found.partitions.begin(), found.partitions.end());
  ends_.insert(found.stops.begin(), found.stops.end());
  ends_.insert(found.bounds.ends.begin(), found.bounds.ends.end());
  const auto scope_of = [this](const topic_partition& source) { return options_->pattern.empty() ? source.topic : ""; };
  // A partition without a commit is new if its siblings were started when there were more or fewer of them.
  std::set<std::string> changed_scopes;
  for (const auto& [source, stored] : found.commits) {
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

expected<offset> start_plan::resolve(const cluster_snapshot& found, const topic_partition& source,
                                     bool added_later) const {
  if (const auto start = found.starts.find(source); start != found.starts.end())
    return start->second;
  const auto beginning = found.bounds.beginnings.at(source);
  const auto end = found.bounds.ends.at(source);
  const auto by_time = [&] {
    return found.at_start_time.at(source) == no_offset ? end : found.at_start_time.at(source);
  };
  switch (options_->start_position) {
    case start_position::beginning:
      return beginning;
    case start_position::end:
      return added_later ? beginning : end;
    case start_position::time:
      return by_time();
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
  // A region starts at the beginning by default, because its state would otherwise lack all earlier records.
  if (added_later || options_->reset == offset_reset::earliest ||
      (options_->region && options_->reset == offset_reset::unset))
    return beginning;
  if (options_->reset == offset_reset::by_duration)
    return by_time();
  return options_->reset == offset_reset::refuse ? no_offset : end;
}

std::string start_plan::metadata_for(const topic_partition& source, const std::optional<stored_commit>& stored) const {
  const auto marker = stored ? own_marker(*options_, source, *stored) : std::nullopt;
  return to_metadata(
      {describe_start(*options_, source.partition), marker ? marker->partitions : scope_size(source.topic)});
}

expected<start_choice> start_plan::choose(const topic_partition& source, const std::optional<stored_commit>& stored,
                                          std::optional<offset> supplied, offset beginning) const {
  const std::scoped_lock lock{mutex_};
  const auto at = [&](offset position, start_reason reason, offset other = no_offset) {
    return start_choice{{position, metadata_for(source, stored)}, reason, other};
  };
  if (const auto special = special_.find(source);
      special != special_.end() && wins(special->second, stored, supplied.has_value(), history_.of(source).tried))
    return at(special->second.position,
              special->second.cause == start_cause::predecessor ? start_reason::predecessor : start_reason::given);
  if (supplied)
    return at(*supplied, start_reason::given);
  const auto pending = pending_.find(source);
  if (pending == pending_.end())
    return stored ? at(stored->position, start_reason::commit) : at(beginning, start_reason::no_commit);
  if (!stored && pending->second == no_offset)
    return fail(errc::offset_out_of_range,
                to_string(source) + " has no offset to start at, and auto.offset.reset is none; set a start position");
  if (!stored)
    return at(pending->second, start_reason::no_commit);
  if (is_started(*options_, source, *stored) || stored->position == pending->second)
    return at(stored->position, start_reason::commit);
  if (options_->replay.empty() && !parse_marker(stored->metadata))
    return at(stored->position, start_reason::foreign_commit, pending->second);
  return at(pending->second, start_reason::overruled_commit, stored->position);
}

start_choice start_plan::choose_in_new_log(const topic_partition& source, offset beginning) const {
  const std::scoped_lock lock{mutex_};
  const auto special = special_.find(source);
  const bool is_commanded = special != special_.end() && special->second.cause == start_cause::command;
  return {{is_commanded ? special->second.position : beginning, metadata_for(source, std::nullopt)}};
}

void start_plan::mark_committed(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  pending_.erase(source);
  special_.erase(source);
}

bool start_plan::take_command(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  const auto special = special_.extract(source);
  return special && special.mapped().cause == start_cause::command;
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

void start_plan::lower_end(const topic_partition& source, offset end) {
  const std::scoped_lock lock{mutex_};
  if (const auto known = ends_.find(source); known != ends_.end())
    known->second = std::min(known->second, end);
}

std::int64_t start_plan::scope_size(const std::string& topic) const {
  if (!options_->pattern.empty())
    return std::ssize(partitions_);
  const auto count = partition_counts_.find(topic);
  return count == partition_counts_.end() ? 0 : count->second;
}

timestamp reset_time(const settings& options, timestamp now) {
  return now - std::min(options.reset_duration, now.time_since_epoch());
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
  return policy == offset_reset::latest ? end : beginning; // By default, skip as few records as possible.
}

} // namespace weir::detail
