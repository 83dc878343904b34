// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/checkup/rights.hpp>

#include <weir/runtime/direct/make_fetcher.hpp>

#include <limits>
#include <thread>

namespace weir::detail {

namespace {

/// Fetches at the end of one partition of each topic. Kafka lets a user who may only describe a topic do all else.
expected<std::set<std::string>> find_unreadable_topics(settings options, const offset_map& ends) {
  options.properties["allow.auto.create.topics"] = "false";
  constexpr std::size_t bytes = std::size_t{1} << 20U;
  const auto client =
      make_fetcher(options, {.budget = bytes, .batch_size = 1000, .batch_bytes = bytes, .allowance = bytes},
                   std::make_shared<waker>());
  if (!client)
    return fail(client.error());
  auto& fetcher = **client;
  auto open = ends;
  for (const auto& [source, end] : ends)
    fetcher.start(source, end);
  std::set<std::string> denied;
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), options.broker_timeout);
  while (!open.empty() && fetcher.serve() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(milliseconds{10});
    for (const auto& next : fetcher.take(0, {})) {
      if (next.outcome == kafka::fetch_outcome::denied)
        denied.insert(next.source.topic);
      open.erase(next.source);
      fetcher.stop(next.source);
    }
  }
  if (!open.empty())
    return fail(errc::unreachable, "Kafka did not answer a fetch of " + to_string(open.begin()->first) + " in time");
  return denied;
}

/// Reading offsets needs only Describe on the group. Kafka looks for Read before it refuses a commit to a partition
/// that does not exist.
expected<void> try_group(const kafka::cluster& cluster, const topic_partition& source) {
  if (const auto read = cluster.committed({source}); !read)
    return fail(read.error());
  auto refused = cluster.commit({{{source.topic, std::numeric_limits<std::int32_t>::max()}, {offset{0}, {}}}});
  if (!refused && refused.error().code == errc::denied &&
      refused.error().message.find("on the group") != std::string::npos)
    return refused;
  return {};
}

} // namespace

std::vector<finding> examine_rights(const settings& options, const kafka::cluster& cluster,
                                    const partition_list& sources) {
  std::vector<finding> found;
  if (const auto usable =
          options.has_group && !sources.empty() ? try_group(cluster, sources.front()) : expected<void>{};
      !usable)
    found.push_back({finding_kind::problem, usable.error().message});
  if (sources.empty() || options.pattern == ".*") // Nobody needs the right to read every topic.
    return found;
  partition_list samples;
  std::ranges::unique_copy(sources, std::back_inserter(samples), {}, &topic_partition::topic);
  const auto denied =
      cluster.ends(samples).and_then([&](const offset_map& ends) { return find_unreadable_topics(options, ends); });
  if (!denied)
    found.push_back({finding_kind::problem, denied.error().message});
  // Without a group, the settings may be a producer's.
  for (const auto& topic : denied.value_or(std::set<std::string>{}))
    found.push_back({options.has_group ? finding_kind::problem : finding_kind::warning,
                     "Kafka denies this user Read on the topic '" + topic + "'"});
  return found;
}

} // namespace weir::detail
