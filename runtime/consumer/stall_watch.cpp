// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/stall_watch.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

/// A partition that has been silent for this long is looked into. Its client gets as long to catch up with a probe.
constexpr milliseconds usual_silence{1000};

/// Among thousands of busy partitions, some always wait behind the others. Probes for those must stay rare.
constexpr milliseconds pause_after_needless_probe{30'000};

} // namespace

void stall_watch::note_stop(const topic_partition& source) {
  fetching_.erase(source);
  if (probe_.client && probe_.source == source)
    end_probe(usual_silence);
}

void stall_watch::note_progress(const topic_partition& source) {
  if (const auto found = fetching_.find(source); found != fetching_.end())
    found->second = {.silent_since = context_->now, .has_progressed = true};
  if (probe_.client && probe_.source == source)
    end_probe(pause_after_needless_probe);
}

void stall_watch::step() {
  if (context_->now >= next_lookup_)
    look_up_ends();
  if (probe_.client)
    follow_probe();
}

void stall_watch::look_up_ends() {
  constexpr std::size_t max_asked = 500;
  std::multimap<instant, topic_partition> silent;
  for (auto& [source, state] : fetching_) {
    if (effects_->is_stall_explained(source))
      state = {.silent_since = context_->now, .has_progressed = state.has_progressed};
    else if (context_->now >= state.silent_since + usual_silence &&
             (!state.has_progressed || effects_->known_end(source) != position_of(source)))
      silent.emplace(state.asked_at, source);
  }
  next_lookup_ = silent.empty() ? context_->now + usual_silence : never;
  if (silent.empty())
    return;
  partition_list asked;
  for (auto next = silent.begin(); next != silent.end() && asked.size() < max_asked; ++next)
    fetching_.at(asked.emplace_back(next->second)).asked_at = context_->now;
  context_->lookups->run([cluster = context_->cluster, asked] { return cluster.ends(asked); },
                         [this, asked_at = context_->now](const expected<offset_map>& ends) {
                           next_lookup_ = context_->now + usual_silence;
                           note_ends(ends.value_or(offset_map{}), asked_at);
                           if (!probe_.client && context_->now >= next_probe_)
                             begin_probe();
                         });
}

/// Under `read_committed`, the end that Kafka gives is the start of the oldest open transaction.
void stall_watch::note_ends(const offset_map& ends, instant asked_at) {
  for (const auto& [source, end] : ends) {
    const auto found = fetching_.find(source);
    if (found == fetching_.end() || found->second.asked_at != asked_at)
      continue;
    found->second.stable_end = end;
    found->second.is_behind_transaction =
        end <= position_of(source) && effects_->known_end(source) > position_of(source);
    context_->records->note_end(source, end);
  }
}

void stall_watch::begin_probe() {
  auto longest = fetching_.end();
  for (auto next = fetching_.begin(); next != fetching_.end(); ++next)
    if (next->second.stable_end > position_of(next->first) &&
        (longest == fetching_.end() || next->second.silent_since < longest->second.silent_since))
      longest = next;
  if (longest == fetching_.end() || context_->now < longest->second.silent_since + 2 * usual_silence)
    return;
  next_probe_ = context_->now + pause_after_needless_probe;
  auto client = effects_->make_fetcher();
  if (!client)
    return;
  const auto& source = longest->first;
  probe_ = {std::move(*client), source, context_->now, effects_->known_end(source)};
  probe_.client->start(source, position_of(source));
}

void stall_watch::follow_probe() {
  const auto source = probe_.source;
  if (effects_->is_stall_explained(source) || !probe_.client->serve()) {
    end_probe(usual_silence);
  } else if (probe_.answered == never && !probe_.client->take(0, {}).empty()) {
    probe_.answered = context_->now;
    probe_.end = probe_.client->known_end(source);
    probe_.client->stop(source);
  } else if (probe_.answered != never && context_->now >= probe_.answered + usual_silence) {
    // Each response tells a sound client the end of the log, even if it has no room for this partition's records.
    const auto own_end = effects_->known_end(source);
    const bool is_stuck = own_end == no_offset || (own_end == probe_.own_end && own_end != probe_.end);
    end_probe(is_stuck ? usual_silence : pause_after_needless_probe);
    if (is_stuck)
      effects_->replace_fetcher(source);
  } else if (probe_.answered == never && context_->now >= probe_.begun + context_->options->broker_timeout) {
    const bool is_damaged = is_probe_starved();
    const auto end = probe_.client->known_end(source);
    end_probe(is_damaged ? usual_silence : pause_after_needless_probe);
    if (is_damaged)
      effects_->report_damage(source,
                              fmt::format("the log goes on to offset {}, but the broker has answered each fetch "
                                          "with nothing for {}, as it does if a batch's length is damaged",
                                          end.value, format_duration(context_->options->broker_timeout)));
  }
}

/// Whether the probe gets only empty responses. Aborted records yield no records either, but they fill the responses.
bool stall_watch::is_probe_starved() const {
  constexpr std::uint64_t min_fetches = 5;
  constexpr std::uint64_t empty_response = 512;
  consumer_status figures;
  probe_.client->add_figures(figures);
  const auto& counts = figures.counters;
  return counts.fetches >= min_fetches && counts.fetched_bytes < counts.fetches * empty_response &&
         probe_.client->known_end(probe_.source) > position_of(probe_.source);
}

void stall_watch::end_probe(milliseconds pause) {
  next_probe_ = context_->now + pause;
  effects_->discard(take_probe());
}

partition_list stall_watch::fetching() const {
  partition_list sources;
  for (const auto& [source, state] : fetching_)
    sources.push_back(source);
  return sources;
}

std::optional<offset> stall_watch::open_transaction(const topic_partition& source) const {
  const auto found = fetching_.find(source);
  if (found == fetching_.end() || !found->second.is_behind_transaction)
    return std::nullopt;
  return found->second.stable_end;
}

} // namespace weir::detail
