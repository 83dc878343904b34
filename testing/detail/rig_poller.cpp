// SPDX-License-Identifier: Apache-2.0
#include <weir/testing/detail/rig_poller.hpp>

#include <weir/testing/detail/or_throw.hpp>

namespace weir::detail {

void rig_poller::grant(const topic_partition& lead) {
  source_events::granted granted;
  for (const auto& source : options_->region->tasks.with_followers({lead})) {
    const auto commit = world_->committed(source);
    partitions_[source] = {};
    granted.partitions[source] = {.start = {offset{0}, "weir1"},
                                  .committed_metadata = commit.metadata,
                                  .committed = commit.position,
                                  .beginning = offset{0},
                                  .partition_count = world_->topics().at(source.topic),
                                  .run_start = ends_.empty() ? no_offset : ends_.at(source)};
  }
  tell_(std::move(granted));
}

void rig_poller::revoke(const topic_partition& lead, std::function<void()> then) {
  const auto sources = options_->region->tasks.with_followers({lead});
  offset_map leaving;
  for (const auto& source : sources) {
    partitions_.at(source).is_leaving = true;
    leaving[source] = no_offset;
  }
  request(
      region_request_kind::leave,
      [this, sources, then = std::move(then)](const expected<void>&) {
        for (const auto& source : sources) {
          partitions_.erase(source);
          report_.ended.erase(source);
          tell_(source_events::gone{{source}});
        }
        then();
      },
      std::move(leaving));
}

void rig_poller::request(region_request_kind kind, std::function<void(const expected<void>&)> then,
                         offset_map offsets) {
  requests_[++last_id_] = std::move(then);
  tell_(source_events::region_request{last_id_, kind, std::move(offsets)});
}

void rig_poller::obey(const source_command& next) {
  if (const auto* draining = std::get_if<source_commands::drain>(&next)) {
    drain(draining->round);
  } else if (std::holds_alternative<source_commands::resume>(next)) {
    is_draining_ = false;
  } else if (std::holds_alternative<source_commands::stop_delivery>(next)) {
    is_draining_ = false;
    for (auto& [source, held] : partitions_)
      held.is_open = false;
  } else if (const auto* starting = std::get_if<source_commands::start>(&next)) {
    start(*starting);
  } else if (const auto* ack = std::get_if<source_commands::acknowledge>(&next)) {
    for (auto& [source, held] : partitions_)
      held.in_flight.erase(ack->sent);
  } else if (const auto* stored = std::get_if<source_commands::stored>(&next);
             stored && !options_->region->is_transactional) {
    world_->commit({}, stored->commits);
  } else if (const auto* answer = std::get_if<source_commands::answer>(&next)) {
    requests_.extract(answer->id).mapped()(answer->outcome);
  } else if (const auto* asked = std::get_if<source_commands::read_commits>(&next)) {
    commit_map found;
    for (const auto& source : asked->partitions)
      found[source] = world_->committed(source);
    tell_(source_events::commits{asked->id, std::move(found)});
  } else if (const auto* report = std::get_if<source_commands::report>(&next)) {
    report_ = *report;
  } else if (const auto* end = std::get_if<source_commands::end_consumer>(&next)) {
    or_throw<void>(fail(end->reason));
  }
}

void rig_poller::drain(std::uint64_t round) {
  is_draining_ = true;
  if (round == 0)
    return;
  source_events::drained drained{round, {}};
  for (const auto& [source, held] : partitions_)
    if (held.is_open)
      drained.offsets[source] = held.next;
  tell_(std::move(drained));
  tell_(source_events::logs_checked{round});
}

void rig_poller::start(const source_commands::start& wanted) {
  source_events::opened opened{wanted.epoch, {}};
  for (const auto& [source, at] : wanted.offsets) {
    if (const auto found = partitions_.find(source); found != partitions_.end() && !found->second.is_leaving) {
      found->second = {true, false, at, epoch{++last_id_}};
      opened.partitions.push_back(source);
    }
  }
  tell_(std::move(opened));
}

offset rig_poller::end_of(const topic_partition& source) const {
  return ends_.empty() || is_rekey_topic(source.topic) ? world_->log(source).end : ends_.at(source);
}

void rig_poller::report_ends() {
  for (auto& [source, held] : partitions_) {
    auto end = ends_.empty() ? input_end::reached : input_end::exhausted;
    end = held.next < end_of(source) ? input_end::open : end;
    if (held.is_open && !is_rekey_topic(source.topic) && std::exchange(held.end, end) != end)
      tell_(timed_messages::end_changed{source, end});
  }
}

partition_list rig_poller::ready() const {
  partition_list sources;
  for (const auto& [source, held] : partitions_)
    if (!is_draining_ && held.is_open && !held.is_leaving && held.next < end_of(source) &&
        std::ssize(held.in_flight) < options_->max_in_flight)
      sources.push_back(source);
  return sources;
}

void rig_poller::send_batch(const topic_partition& source) {
  auto& held = partitions_.at(source);
  const auto& log = world_->log(source).records;
  const auto size = world_->is_seeded() ? std::size_t{1} << world_->draw(world_->happens(4) ? 8 : 3)
                                        : static_cast<std::size_t>(options_->batch_size);
  const auto records = std::make_shared<record_block>();
  std::string headers;
  auto next = std::ranges::lower_bound(log, held.next, {}, &raw_message::offset);
  for (; next != log.end() && next->offset < end_of(source) && records->size() < size; ++next)
    records->append(to_raw(*next, headers));
  held.next = next == log.end() ? end_of(source) : std::min(next->offset, end_of(source));
  if (records->empty())
    return;
  const auto sent = *held.in_flight.insert(request_id{++last_id_}).first;
  tell_(source_events::batch{sent,
                             {source, held.opened_in, held.sequence++, records,
                              std::make_shared<ack_state>(ack_state::policy{.drops_malformed = true})}});
}

partition_list rig_poller::leads() const {
  partition_list sources;
  for (const auto& [source, held] : partitions_)
    if (!held.is_leaving && options_->region->tasks.group_of(source.topic)->lead() == source.topic)
      sources.push_back(source);
  return sources;
}

bool rig_poller::is_open() const {
  return requests_.empty() && std::ranges::all_of(partitions_, [](const auto& entry) { return entry.second.is_open; });
}

} // namespace weir::detail
