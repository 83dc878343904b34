// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/redrive/redrive_plan.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// A mistyped `--skip` would otherwise send the very letter that it was meant to keep back.
expected<void> require_letters(const std::set<std::string>& addresses, const offset_map& ends) {
  for (const auto& address : addresses) {
    const auto sign = address.rfind('@');
    const offset at{parse_integer(address.substr(sign + 1)).value_or(0)};
    if (std::ranges::none_of(
            ends, [&](const auto& end) { return at < end.second && letter_address(end.first, at) == address; }))
      return fail(errc::invalid_option, fmt::format("the topics of -t have no record {}", address));
  }
  return {};
}

} // namespace

redrive_partition::redrive_partition(const redrive_request& request, redrive_progress stored, offset end)
    : request_{&request}, choice_{request.choice}, progress_{std::move(stored)}, start_{progress_.position()},
      next_{start_}, end_{end} {
  if (progress_.is_in_doubt() && request.sent_before) {
    early_ = letter_choice{.until = request.sent_before};
    progress_.note_done(*early_, start_, end_);
  } else if (request.sent_before) {
    choice_.since = request.sent_before;
  }
  if (request.from_beginning || request.sent_before)
    progress_.end_doubt();
}

stored_commit redrive_partition::first_commit() const {
  constexpr std::size_t longest_range = 42; // Two offsets of 19 digits, two commas and two brackets.
  auto commit = progress_.to_commit();
  if (choice_ == letter_choice{} || start_ >= end_)
    return commit;
  auto last = progress_;
  last.note_done(choice_, start_, end_);
  if (!request_->skipped.empty())
    last.note_done({}, end_, end_ + 1);
  const auto skips = request_->skipped.size() * fmt::formatted_size("[{0},{0}],", end_.value);
  commit.metadata.resize(std::max(commit.metadata.size(), last.to_commit().metadata.size()) + longest_range + skips,
                         ' ');
  return commit;
}

letter_fate redrive_partition::judge(const raw_message& letter) {
  next_ = letter.offset + 1;
  if (early_ && letter.offset < end_ && early_->includes(letter))
    return letter_fate::passed_over;
  if (progress_.is_done(letter))
    return letter_fate::done;
  const bool is_skipped = request_->skipped.contains(letter_address(letter));
  const auto origin = origin_of(letter);
  const bool is_forbidden = origin && !origin->may_redrive;
  if (!choice_.includes(letter)) {
    if (is_forbidden) // No later run would send it, so the commit need not stay here.
      return letter_fate::done;
    if (is_skipped) {
      progress_.note_done({}, letter.offset, next_);
      return letter_fate::passed_over;
    }
    first_left_ = first_left_.value_or(letter.offset);
    return letter_fate::left;
  }
  has_chosen_ = true;
  if (is_forbidden)
    return letter_fate::no_redrive;
  return is_skipped || (request_->skips_foreign && !origin) ? letter_fate::passed_over : letter_fate::chosen;
}

void redrive_partition::note_sent(std::optional<offset> failed) {
  const auto reached = failed.value_or(next_);
  if (has_chosen_)
    progress_.note_done(choice_, start_, reached);
  progress_.advance(std::min(reached, first_left_.value_or(reached)));
}

void redrive_partition::finish() {
  next_ = std::max(next_, end_);
  note_sent();
}

expected<partition_list> list_letter_partitions(const kafka::cluster& cluster, const selection& reads) {
  return cluster.topics(reads).and_then([&](const kafka::topic_map& topics) -> expected<partition_list> {
    for (const auto& topic : reads.named_topics())
      if (const auto obstacle = kafka::find_obstacle(topics, {topic, 0}))
        return fail(*obstacle);
    return select_partitions(reads, topics);
  });
}

expected<redrive_plan> plan_redrive(const redrive_request& request, const kafka::cluster& cluster,
                                    const partition_list& sources, const commit_map& commits) {
  const auto bounds = cluster.bounds(sources);
  if (!bounds)
    return fail(bounds.error());
  for (const auto* addresses : {&request.skipped, &request.choice.letters})
    if (const auto found = require_letters(*addresses, bounds->ends); !found)
      return fail(found.error());
  redrive_plan plan;
  for (const auto& source : sources) {
    const auto beginning = bounds->beginnings.at(source);
    const auto end = bounds->ends.at(source);
    const auto stored = commits.find(source);
    auto progress = stored == commits.end() ? expected<redrive_progress>{redrive_progress{beginning, beginning < end}}
                                            : redrive_progress::read(stored->second);
    if (progress && progress->limit() > end)
      progress = fail(errc::offset_out_of_range, fmt::format("it reaches to offset {}, but the log ends at {}",
                                                             progress->limit().value, end.value));
    if (!progress)
      return fail(progress.error().code,
                  fmt::format("the group's commit for {} does not tell which letters were sent back: {}; give another "
                              "group with -G, and --since with the time of the last run",
                              to_string(source), progress.error().message));
    plan.try_emplace(source, request, std::move(*progress), end);
  }
  return plan;
}

} // namespace weir::detail
