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

} // namespace

partition_list unstarted_partitions(const settings& options, const survey& found) {
  partition_list unstarted;
  std::ranges::copy_if(found.partitions, std::back_inserter(unstarted), [&](const topic_partition& source) {
    const auto stored = found.commits.find(source);
    return stored == found.commits.end() || !holds(options, source, stored->second);
  });
  return unstarted;
}

expected<std::shared_ptr<start_plan>> start_plan::make(std::shared_ptr<const settings> options, survey found) {
  auto plan = std::make_shared<start_plan>();
  plan->options_ = std::move(options);
  plan->found_ = std::move(found);
  const auto& known = plan->found_;
  const auto scope_of = [&plan](const topic_partition& source) {
    return plan->options_->matcher ? std::string{} : source.topic;
  };
  // A partition without a commit is new if its siblings were started when there were more or fewer of them.
  std::set<std::string> changed_scopes;
  for (const auto& [source, stored] : known.commits)
    if (const auto marker = own_marker(*plan->options_, source, stored);
        marker && marker->partitions != plan->scope_size(source.topic))
      changed_scopes.insert(scope_of(source));
  for (const auto& source : unstarted_partitions(*plan->options_, known)) {
    const auto start =
        plan->resolve(source, changed_scopes.contains(scope_of(source)) && !known.commits.contains(source));
    if (!start)
      return fail(start.error());
    plan->pending_.emplace(source, *start);
  }
  return plan;
}

expected<offset> start_plan::resolve(const topic_partition& source, bool added_later) const {
  const auto beginning = found_.bounds.beginnings.at(source);
  const auto end = found_.bounds.ends.at(source);
  auto by_policy = options_->reset == offset_reset::refuse ? no_offset : end;
  if (added_later || options_->reset == offset_reset::earliest)
    by_policy = beginning;
  switch (options_->start_position) {
    case start_position::beginning:
      return beginning;
    case start_position::end:
      return added_later ? beginning : end;
    case start_position::time:
      if (const auto first = found_.at_start_time.at(source); first != no_offset)
        return first;
      break;
    case start_position::offset: {
      const auto index = std::ranges::find(options_->partitions, source.partition) - options_->partitions.begin();
      const auto start = options_->start_offsets.at(static_cast<std::size_t>(index));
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
  const auto marker = stored ? own_marker(*options_, source, *stored) : std::nullopt;
  auto metadata =
      to_metadata(marker.value_or(start_marker{describe_start(*options_, source.partition), scope_size(source.topic)}));
  if (!stored && has_had_commit(source))
    return stored_commit{beginning, std::move(metadata)};
  if (supplied)
    return stored_commit{*supplied, std::move(metadata)};
  const std::scoped_lock lock{mutex_};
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
  committed_.insert(source);
}

bool start_plan::has_had_commit(const topic_partition& source) const {
  const std::scoped_lock lock{mutex_};
  return committed_.contains(source) || found_.commits.contains(source);
}

std::optional<offset> start_plan::stop_at(const topic_partition& source) const {
  if (!options_->until_end)
    return std::nullopt;
  const auto end = found_.bounds.ends.find(source);
  return end == found_.bounds.ends.end() ? offset{0} : end->second;
}

std::int64_t start_plan::scope_size(const std::string& topic) const {
  if (options_->matcher)
    return std::ssize(found_.partitions);
  const auto count = found_.partition_counts.find(topic);
  return count == found_.partition_counts.end() ? 0 : count->second;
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
