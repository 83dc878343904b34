// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/watched_group.hpp>

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/probe.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir::detail {

expected<commit_map> peek_at_commits(settings options, const std::string& group, const partition_list& sources) {
  options.has_group = true;
  options.group_id = group;
  options.static_member.clear();
  options.bucket.clear();                                     // All buckets keep their offsets in the one group.
  options.properties["isolation.level"] = "read_uncommitted"; // Or it would wait for a stuck member's transaction.
  return kafka::probe(options,
                      [&](const kafka::cluster& cluster, const broker_list&) { return cluster.committed(sources); })
      .map_error([](error reason) {
        boost::replace_first(reason.message, "Read on the group", "Describe on the group");
        return reason;
      });
}

expected<offset_map> read_watched_group(const settings& options, const partition_list& sources) {
  return peek_at_commits(options, options.watched_group, sources).map([&](const commit_map& commits) {
    offset_map starts;
    partition_list without;
    for (const auto& source : sources) {
      if (const auto stored = commits.find(source); stored != commits.end())
        starts[source] = stored->second.position;
      else
        without.push_back(source);
    }
    const logger log{options.logger};
    if (!starts.empty())
      log.info(fmt::format("starting at the commits of the group '{}', which stays as it is", options.watched_group));
    if (!without.empty())
      log.warn(fmt::format("the group '{}' has no commit for {}, so auto.offset.reset applies there{}",
                           options.watched_group, to_string(without),
                           options.reset == offset_reset::unset ? ", which by default starts at the end" : ""));
    return starts;
  });
}

} // namespace weir::detail
