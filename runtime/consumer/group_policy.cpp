// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/group_policy.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/consumer/group_search.hpp>
#include <weir/runtime/consumer/settlement_report.hpp>
#include <weir/runtime/consumer/start_report.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

std::shared_ptr<const location_search> group_policy::make_search(std::shared_ptr<commit_permit> permit) const {
  return std::make_shared<group_search>(*context_, std::move(permit));
}

void group_policy::apply_locations(const location_map& found) {
  report_starts(context_->log, *context_->options, found);
  partitions_->apply(found, [this](const topic_partition& source, const location& start) { open(source, start); });
}

void group_policy::open(const topic_partition& source, const location& found) {
  auto& plan = *context_->plan;
  const auto start = found.choice.start.position;
  const bool was_reported = replaced_.erase(source) > 0;
  if (found.is_new_log) {
    if (!was_reported)
      report_replacement(source);
    plan.history().note_replaced(source);
  }
  if (found.is_new_log || found.cut_from)
    plan.lower_end(source, found.log.end);
  plan.history().note_log(source, found.log.identity);
  plan.mark_committed(source);
  // Only a fetch tells a start past the log's end from one behind an open transaction.
  const auto stop_at = plan.stop_at(source);
  partitions_->open(source, start, stop_at && start > found.log.end ? std::optional{start + 1} : stop_at, found.done);
  if (!found.done_problem.empty())
    context_->log.warn(describe_void_set(source, found.done_problem));
  if (auto marker = without_done_set(found.choice.start.metadata); marker.size() > longest_marker_.size())
    longest_marker_ = std::move(marker);
  context_->records->limit_done_sets(done_set_room(longest_marker_, limit_.bytes()));
  partitions_->commits().track(source, found.choice.start);
  if (partitions_->is_supplied(source))
    partitions_->commits().overrule_foreign(source, true);
  if (found.cut_from)
    report_truncation(source, *found.cut_from, found.log.diverged_at.value_or(start), start);
}

void group_policy::deliver(receiver_id receiver, request_id sent, const packed_batch& batch) {
  context_->port->deliver(receiver, sent, batch);
}

void group_policy::handle_failure(const topic_partition& source, const record_failure& failure) {
  const auto& [at, cause, reason, attempts, wait] = failure;
  const auto place = fmt::format("{} at offset {}", to_string(source), at.value);
  if (cause == failure_cause::rejected) {
    context_->fail_poller(
        {errc::record_failed,
         printable(fmt::format(
             "the record in {} has failed for good, after {} attempt(s), and there is no dead_letter_topic: {}", place,
             attempts, reason))});
  } else if (cause == failure_cause::malformed) {
    context_->fail_poller(
        {errc::malformed_record,
         printable(fmt::format("malformed record in {}: {}; correct the type or codec, or give a dead_letter_topic "
                               "(--dead-letter-topic), or set on_malformed to drop to lose such records",
                               place, reason))});
  } else if (cause == failure_cause::wrong_type) {
    context_->fail_poller({errc::actor_failed, fmt::format("cannot deliver {}: {}", place, reason)}, true);
  } else if (!reason.empty()) {
    ++context_->counters.failed_batches;
    context_->log.warn(fmt::format("delivery of {} failed, and starts again from offset {}: {}", place,
                                   context_->records->find(source)->done().value, reason));
  }
}

void group_policy::commit(instant deadline, completion then) {
  context_->records->collect(context_->now);
  partitions_->commits().request(deadline, std::move(then));
}

stored_commit group_policy::commit_target(const topic_partition& source, const stored_commit& stored) const {
  const auto position = context_->records->commit_target(source, context_->now);
  auto done = context_->records->done_beyond(source, position);
  const commit_owner owner{context_->options->group_id, source};
  if (!done.empty()) {
    const auto last = read_done_set(stored, owner).value_or(done_set{});
    // The markers of transactions have the broker's time, and no record shows it. A set that is unchanged keeps its
    // time.
    done.newest = last.ranges == done.ranges && last.newest >= done.newest
                      ? last.newest
                      : std::max(done.newest, context_->cluster.now().time_since_epoch().count());
  }
  auto wanted = with_done_set({position, stored.metadata}, owner, std::move(done), limit_.bytes());
  if (limit_.is_untried() && padded_ == source)
    wanted.metadata = with_padding(std::move(wanted.metadata), limit_.bytes());
  return wanted;
}

/// Tries the limit as soon as a pool has records, so that the first set that matters already fits.
void group_policy::step() {
  constexpr milliseconds search_period{20};
  if (!limit_.is_untried() || !context_->records->has_pools() || context_->now < next_search_ ||
      (padded_ && context_->records->find(*padded_)))
    return;
  next_search_ = context_->now + search_period;
  for (const auto& source : partitions_->owned()) {
    if (const auto* records = context_->records->find(source); records && records->is_pooled()) {
      padded_ = source;
      partitions_->commits().commit_soon();
      return;
    }
  }
}

bool group_policy::shrink_metadata(std::size_t bytes) {
  if (bytes <= longest_marker_.size() || !limit_.note_refused(bytes))
    return false;
  const auto room = done_set_room(longest_marker_, limit_.bytes());
  context_->records->limit_done_sets(room);
  context_->log.write(room == 0 ? severity::warning : severity::info,
                      fmt::format("Kafka's offset.metadata.max.bytes is below {}, so {}", bytes,
                                  room == 0 ? "a commit cannot list the records that a pool has done beyond it"
                                            : fmt::format("commits keep to {} bytes of metadata", limit_.bytes())));
  return true;
}

void group_policy::note_missing_commit(const topic_partition& source) {
  partitions_->commits().mark_unconfirmed(source);
}

offset_policy::drain_check group_policy::begin_drain(const partition_list& sources) {
  return [this, sources](bool is_overdue) -> std::optional<expected<void>> {
    if (is_drained(sources))
      return expected<void>{};
    if (is_overdue)
      return expected<void>{fail(report_late_receivers(sources))};
    return std::nullopt;
  };
}

bool group_policy::is_drained(const partition_list& sources) const {
  return std::ranges::none_of(sources, [this](const topic_partition& source) {
    const auto* records = context_->records->find(source);
    return records && records->in_flight() > 0;
  });
}

error group_policy::report_late_receivers(const partition_list& sources) const {
  std::map<receiver_id, partition_list> late;
  for (const auto& [sent, open] : context_->records->in_flight_batches())
    if (auto& own = late[open.receiver];
        std::ranges::binary_search(sources, open.source) && std::ranges::count(own, open.source) == 0)
      own.push_back(open.source);
  std::vector<std::string> descriptions;
  for (const auto& [receiver, own] : late)
    if (!own.empty())
      descriptions.push_back(fmt::format("actor {} for {}", static_cast<std::uint64_t>(receiver), to_string(own)));
  return {errc::timed_out, fmt::format("batches were not answered in time, by {}", fmt::join(descriptions, " and "))};
}

void group_policy::commit_revoked(instant deadline, milliseconds patience, completion then) {
  commit(std::min(deadline, context_->now + patience), std::move(then));
}

/// A commit that lands after the release could overwrite the next owner's.
bool group_policy::prepare_release(const partition_list& sources) {
  return partitions_->commits().cancel_commit(sources) && !partitions_->resolver().is_commit_late();
}

void group_policy::apply_change(const desired_state_change& wanted, const settings& /*before*/,
                                const change_handler& then) {
  if (wanted.skip && partitions_->holds(wanted.skip->source)) {
    effects_->defer_change(
        [then, result = assignment_snapshot{{wanted.skip->source}, true, skip(*wanted.skip)}] { then(result); });
    return;
  }
  assignment_snapshot moved;
  for (const auto& [source, target] : wanted.seeks)
    if (seek(source, target))
      moved.held.insert(source);
  // A commit that fails is logged and tried again. The partitions have moved all the same.
  if (moved.held.empty())
    effects_->defer_change([then, moved] { then(moved); });
  else
    commit(deadline_after(context_->now, context_->options->broker_timeout),
           [then, moved](const expected<void>&) { then(moved); });
}

expected<void> group_policy::skip(const skip_request& wanted) {
  const auto place = fmt::format("the record in {} at offset {}", to_string(wanted.source), wanted.at.value);
  if (!context_->records->skip(wanted.source, wanted.at))
    return fail(errc::invalid_command, place + " is not being retried; the status names one that is");
  context_->log.info("by command: skipping " + place);
  return {};
}

bool group_policy::seek(const topic_partition& source, const partition_seek& wanted) {
  if (!partitions_->holds(source))
    return false;
  context_->records->collect(context_->now);
  if (!wanted.until) {
    partitions_->reopen(source, wanted.from);
    partitions_->commits().overrule_foreign(source);
  }
  if (!wanted.until || context_->records->replay(source, wanted.from, *wanted.until))
    partitions_->resolver().cancel(source);
  return true;
}

} // namespace weir::detail
