// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/log_inspection.hpp>

namespace weir::detail {

namespace {

/// A log in the oldest message format has no timestamps, and some servers refuse the question. Those get no marks.
expected<log_states> mark_logs(const kafka::cluster& cluster, const partition_list& sources) {
  const auto ends = cluster.ends(sources);
  if (!ends)
    return fail(ends.error());
  const auto now = cluster.now();
  const auto newest = cluster.first_at(sources, now);
  if (!newest && newest.error().code == errc::unreachable)
    return fail(newest.error());
  log_states states;
  for (const auto& [source, end] : *ends) {
    auto& log = states[source];
    log.end = end;
    if (newest)
      log.identity.mark = {now, newest->at(source) == no_offset ? end : std::min(end, newest->at(source))};
  }
  return states;
}

expected<void> compare_marks(const kafka::cluster& cluster, const past_map& pasts, log_states& states) {
  kafka::time_map times;
  for (const auto& [source, past] : pasts)
    if (const auto& mark = past.log.mark; mark && mark->before > offset{0})
      times[source] = mark->time;
  const auto firsts = cluster.first_at_each(times);
  if (!firsts)
    return fail(firsts.error());
  for (const auto& [source, first] : *firsts) {
    const auto before = pasts.at(source).log.mark.value_or(log_mark{}).before;
    auto& log = states.at(source);
    log.is_shorter = log.end < before;
    if (first != no_offset && first < before)
      log.diverged_at = first;
  }
  return {};
}

/// For each sample, the first offset whose record is as new, or `no_offset`.
expected<offset_map> find_samples(const kafka::cluster& cluster,
                                  const std::map<topic_partition, record_sample>& samples) {
  kafka::time_map times;
  for (const auto& [source, sample] : samples)
    times[source] = sample.time;
  return cluster.first_at_each(times);
}

bool shows(offset first_as_new, const record_sample& sample) {
  return first_as_new != no_offset && first_as_new <= sample.at;
}

/// A new mark gets a sample only if Kafka finds it, because some servers cannot look up records by time.
expected<void> renew_samples(const kafka::cluster& cluster, const past_map& pasts, log_states& states) {
  std::map<topic_partition, record_sample> samples;
  for (const auto& [source, past] : pasts)
    if (const auto& log = states.at(source).identity; log.mark && log.topic_id.empty())
      if (const auto sample = past.latest ? past.latest : past.log.mark.value_or(log_mark{}).sample)
        samples.emplace(source, *sample);
  return find_samples(cluster, samples).map([&](const offset_map& firsts) {
    for (const auto& [source, sample] : samples)
      if (auto& mark = states.at(source).identity.mark; mark && shows(firsts.at(source), sample))
        mark->sample = sample;
  });
}

expected<void> compare_samples(const kafka::cluster& cluster, const past_map& pasts, log_states& states) {
  std::map<topic_partition, record_sample> samples;
  for (const auto& [source, past] : pasts)
    if (const auto sample = past.log.mark.value_or(log_mark{}).sample; sample && !has_other_id(past, states.at(source)))
      samples.emplace(source, *sample);
  const auto firsts = find_samples(cluster, samples);
  if (!firsts)
    return fail(firsts.error());
  partition_list lacking;
  for (const auto& [source, sample] : samples)
    if (!shows(firsts->at(source), sample))
      lacking.push_back(source);
  if (lacking.empty())
    return {};
  return cluster.bounds(lacking, {}).map([&](const log_bounds& now) {
    for (const auto& source : lacking) {
      auto& log = states.at(source);
      log.lacks_sample = now.beginnings.at(source) <= samples.at(source).at;
      log.is_older = log.lacks_sample && firsts->at(source) == no_offset;
    }
  });
}

/// Whether the log still has the sampled record. A mark alone misses a new topic whose records have old timestamps, and
/// misses every new topic if it was taken of an empty log.
expected<bool> fits_sample(const kafka::cluster& cluster, const topic_partition& source, const record_sample& sample,
                           bool has_useful_mark) {
  const auto as_new = cluster.first_at({source}, sample.time);
  if (!as_new)
    return fail(as_new.error());
  if (!shows(as_new->at(source), sample))
    return false;
  if (has_useful_mark)
    return true;
  return cluster.first_at({source}, sample.time + milliseconds{1}).map([&](const offset_map& newer) {
    return newer.at(source) == no_offset || newer.at(source) > sample.at;
  });
}

/// Retention may delete the sample at any time, so the log's beginning is asked for last.
expected<bool> contradicts_sample(const kafka::cluster& cluster, const topic_partition& source,
                                  const record_sample& sample, bool has_useful_mark) {
  return fits_sample(cluster, source, sample, has_useful_mark).and_then([&](bool fits) -> expected<bool> {
    if (fits)
      return false;
    return cluster.bounds({source}, {}).map([&](const log_bounds& now) {
      return now.beginnings.at(source) <= sample.at;
    });
  });
}

} // namespace

expected<log_states> inspect_logs(const kafka::cluster& cluster, const kafka::topic_map& topics,
                                  const past_map& pasts) {
  if (pasts.empty())
    return log_states{};
  partition_list sources;
  kafka::topic_map concerned;
  for (const auto& [source, past] : pasts) {
    sources.push_back(source);
    concerned.try_emplace(source.topic, topics.at(source.topic));
  }
  // The new marks are taken first. Taken after the comparison, they could hide a change that came in between.
  auto states = mark_logs(cluster, sources);
  if (!states)
    return states;
  if (const auto compared = compare_marks(cluster, pasts, *states); !compared)
    return fail(compared.error());
  const auto ids = cluster.topic_ids(concerned);
  if (!ids)
    return fail(ids.error());
  for (auto& [source, log] : *states)
    if (const auto id = ids->find(source.topic); id != ids->end())
      log.identity.topic_id = id->second;
  return renew_samples(cluster, pasts, *states)
      .and_then([&] { return compare_samples(cluster, pasts, *states); })
      .map([&] { return std::move(*states); });
}

bool needs_sample(const partition_past& past) {
  return past.log.topic_id.empty() && past.log.mark && past.log.mark->before == offset{0} && past.sample &&
         past.sample->at == offset{0};
}

std::optional<bool> has_other_id(const partition_past& past, const log_state& log) {
  if (past.log.topic_id.empty() || log.identity.topic_id.empty())
    return std::nullopt;
  return past.log.topic_id != log.identity.topic_id;
}

expected<bool> is_topic_replaced(const kafka::cluster& cluster, const settings& options, const topic_partition& source,
                                 const partition_past& past, const log_state& log, const replacement_clues& clues) {
  if (const auto differs = has_other_id(past, log))
    return *differs;
  if (past.is_replaced)
    return true;
  if (!options.has_group && past.sample && needs_sample(past))
    return contradicts_sample(cluster, source, *past.sample, false);
  if (!options.has_group)
    // Compaction can remove all that is as new as the sample, but hardly at the moment when the log grows.
    return log.diverged_at == offset{0} || (log.is_older && log.end > past.log.mark.value_or(log_mark{}).before);
  if (clues.has_commit)
    return past.lacked_commit && (log.lacks_sample || log.diverged_at == offset{0});
  if (log.lacks_sample || log.diverged_at || log.is_shorter || clues.position > log.end)
    return true;
  if (!past.commit || clues.position <= clues.beginning)
    return false;
  const bool has_useful_mark = past.log.mark && past.log.mark->before > clues.beginning;
  if (!past.sample) // The commits of a group do not expire while it has members.
    return !has_useful_mark || (options.joins_group() && options.bucket.empty());
  return contradicts_sample(cluster, source, *past.sample, has_useful_mark);
}

} // namespace weir::detail
