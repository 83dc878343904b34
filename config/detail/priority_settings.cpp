// SPDX-License-Identifier: Apache-2.0

#include <weir/config/detail/priority_settings.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {
namespace {

using loading::trimmed;

/// Splits at commas only, because a bucket's name may hold blanks.
std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items;
  while (!trimmed(text).empty()) {
    const auto comma = std::min(text.find(','), text.size());
    items.emplace_back(trimmed(text.substr(0, comma)));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return items;
}

expected<std::int64_t> parse_percent(std::string_view text) {
  return parse_integer(trimmed(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))));
}

expected<void> read_pairs(std::string_view text, const char* form, expected<std::int64_t> (*parse)(std::string_view),
                          const std::function<expected<void>(std::string, std::int64_t)>& take) {
  const auto items = split_at_commas(text);
  if (items.empty())
    return fail(errc::invalid_option, "the value is empty");
  for (const std::string_view item : items) {
    const auto equals = item.rfind('=');
    if (equals == std::string_view::npos)
      return fail(errc::invalid_option, fmt::format("'{}' is not {}", printable(item.substr(0, 100)), form));
    if (auto taken = parse(trimmed(item.substr(equals + 1))).and_then([&](std::int64_t number) {
          return take(std::string{trimmed(item.substr(0, equals))}, number);
        });
        !taken)
      return taken;
  }
  return {};
}

/// The values of the `bucket.priority.*` properties.
struct bucket_properties {
  std::string topic;
  bucket_shares shares;
  std::string bucket;
  std::string delimiter;
  std::string fallback;
};

expected<bucket_properties> take_bucket_properties(settings& from) {
  const auto take = [&from](const char* name) {
    return from.take_property(std::string{"bucket.priority."} + name).value_or("");
  };
  bucket_properties found{take("topic"), {}, take("bucket"), take("delimiter"), take("fallback.partitioner")};
  take("fallback.assignor"); // It is for members that read other topics, and a bucket's consumer reads one.
  const auto names = split_at_commas(take("buckets"));
  const auto parts = split_at_commas(take("allocation"));
  if (names.size() != parts.size())
    return fail(errc::invalid_option,
                fmt::format("bucket.priority.buckets has {} entries, but "
                            "bucket.priority.allocation has {}; give a percentage for each bucket",
                            names.size(), parts.size()));
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto percent = parse_percent(parts[i]);
    if (!percent)
      return fail(errc::invalid_option, "bucket.priority.allocation: " + percent.error().message);
    found.shares.push_back({names[i], *percent});
  }
  if (const auto valid = check_shares(found.shares); !valid)
    return fail(errc::invalid_option, "bucket.priority.buckets: " + valid.error().message);
  return found;
}

expected<void> check_bucket(const settings& options, const std::string& topic) {
  const auto own = std::ranges::find(options.buckets, options.bucket, &bucket_share::name);
  const auto protocol = options.group_protocol;
  return refuse_first({
      {options.bucket.empty(), "buckets needs bucket, the one that this consumer reads"},
      {options.buckets.empty(), "bucket needs buckets, with the percentage of each"},
      {own == options.buckets.end(), "bucket is not among the names in buckets; letter case counts"},
      {options.topics.size() != 1 || !options.priorities.empty(), "bucket needs exactly one topic"},
      {!topic.empty() && options.topics != std::vector{topic}, "the topic is not that of bucket.priority.topic"},
      {!options.partitions.empty(), "bucket cannot be combined with partitions; the layout chooses them"},
      {protocol != group_protocol::automatic && protocol != group_protocol::eager,
       "bucket needs the eager group protocol, whose round-robin assignor spreads each bucket evenly"},
  });
}

} // namespace

expected<void> check_weights(const topic_weights& weights) {
  if (weights.size() > max_priorities)
    return fail(errc::invalid_option,
                fmt::format("there are {} topics, but {} is the most", weights.size(), max_priorities));
  for (const auto& [topic, weight] : weights) {
    if (auto valid = check_name("topic", topic); !valid)
      return valid;
    if (weight < 1 || weight > max_weight)
      return fail(errc::invalid_option,
                  fmt::format("the weight of '{}' is {}; it takes 1 to {}", topic, weight, max_weight));
  }
  return {};
}

expected<void> add_weights(std::string_view text, topic_weights& weights) {
  return read_pairs(text, "TOPIC=WEIGHT", parse_integer, [&](const std::string& topic, std::int64_t weight) {
    return weights.emplace(topic, weight).second
               ? expected<void>{}
               : fail(errc::invalid_option, fmt::format("'{}' is named twice", printable(topic.substr(0, 100))));
  });
}

expected<void> add_shares(std::string_view text, bucket_shares& shares) {
  return read_pairs(text, "NAME=PERCENT", parse_percent, [&](std::string name, std::int64_t percent) {
    shares.push_back({std::move(name), percent});
    return expected<void>{};
  });
}

expected<void> settle_priorities(settings& target) {
  const bool has_some = !target.priorities.empty();
  const bool is_strict = target.priority_mode == priority_mode::strict;
  return refuse_first({
                          {has_some && (!target.topics.empty() || !target.pattern.empty()),
                           "priorities names the topics, so it cannot be combined with topics or pattern"},
                          {is_strict && !has_some, "priority_mode strict needs priorities"},
                          {target.least_share > 0 && !is_strict,
                           "least_share needs priority_mode strict; weights starve no topic"},
                          {target.least_share * std::ssize(target.priorities) > 100,
                           "the least shares of all topics add up to more than 100%; lower least_share"},
                      })
      .map([&] {
        for (const auto& [topic, weight] : target.priorities)
          target.topics.push_back(topic);
      });
}

expected<void> settle_bucket(settings& target) {
  const auto given = take_bucket_properties(target);
  if (!given)
    return fail(given.error());
  target.bucket = target.bucket.empty() ? given->bucket : target.bucket;
  if (target.bucket.empty() && target.buckets.empty()) {
    if (!given->shares.empty())
      target.warnings.emplace_back("bucket.priority.bucket is not set, so all buckets are read");
    return {};
  }
  target.buckets = target.buckets.empty() ? given->shares : target.buckets;
  if (target.topics.empty() && !given->topic.empty())
    target.topics = {given->topic};
  return check_bucket(target, given->topic).map([&] {
    target.group_protocol = group_protocol::eager;
    target.properties["partition.assignment.strategy"] = "roundrobin";
  });
}

expected<void> settle_buckets(producer_settings& target, const settings* consumer) {
  auto given = take_bucket_properties(target.connection);
  if (!given)
    return fail(given.error());
  if (consumer && (given->topic.empty() || consumer->reads.touches(given->topic)))
    *given = {}; // These properties describe the consumer's input, and not this output.
  const producer_options defaults;
  target.buckets = target.buckets.empty() ? given->shares : target.buckets;
  if (target.buckets.empty())
    return {};
  target.bucket_topic = given->topic.empty() ? target.topic : given->topic;
  target.topic = target.topic.empty() ? target.bucket_topic : target.topic;
  if (target.bucket_delimiter == defaults.bucket_delimiter && !given->delimiter.empty())
    target.bucket_delimiter = given->delimiter;
  if (target.unknown_bucket == defaults.unknown_bucket && given->fallback.ends_with("DiscardPartitioner"))
    target.unknown_bucket = unknown_bucket::refuse;
  const auto holds_delimiter = [&](const bucket_share& next) {
    return boost::contains(next.name, target.bucket_delimiter);
  };
  return refuse_first({
                          {target.bucket_topic.empty(), "buckets needs topic"},
                          {target.bucket_delimiter.empty(), "bucket_delimiter is empty"},
                          {std::ranges::any_of(target.buckets, holds_delimiter),
                           "a bucket's name holds bucket_delimiter, so no key could name it; choose another delimiter"},
                          {target.partitioner == partitioner::explicit_only && !target.partition_by,
                           "buckets cannot be combined with the explicit partitioner"},
                      })
      .and_then([&] { return check_name("bucket.priority.topic", target.bucket_topic); });
}

} // namespace weir::detail
