// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/combinations.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <set>

namespace weir::detail {

namespace {

/// Refuses a malformed address, which librdkafka would only log before it times out.
expected<void> check_broker(const std::string& address) {
  static const auto& form = *new RE2{R"((?:\w+://)?(?:\[[\w:.%]+\]|[\w.-]+)(?::(\d{1,5}))?)"};
  std::string port;
  if (RE2::FullMatch(address, form, &port))
    if (const auto number = parse_integer(port).value_or(9092); number > 0 && number < 65'536)
      return {};
  if (address.find('@') != std::string::npos)
    return fail(errc::invalid_option,
                "brokers: an address holds a login; give that as sasl.username and sasl.password");
  return fail(errc::invalid_option, fmt::format("brokers: '{}' is not HOST:PORT, with a port from 1 to 65535",
                                                printable(address.substr(0, 100))));
}

expected<void> check_names(const consumer_options& options) {
  expected<void> valid;
  for (const auto& topic : options.topics)
    valid = valid ? check_name("topics", topic) : valid;
  if (valid && !options.static_member.empty())
    valid = check_name("static_member", options.static_member);
  if (valid && !options.dead_letter_topic.empty())
    valid = check_name("dead_letter_topic", options.dead_letter_topic);
  if (valid && !options.replay.empty())
    valid = check_name("replay", options.replay);
  return valid;
}

expected<void> check_looking(const consumer_options& options) {
  const auto start = options.start_position;
  return refuse_first({
      {options.control_input && options.end_time, "control input cannot be combined with end_time; stop by a command"},
      {options.last && !options.group_id.empty(),
       "last would move the group's commits; add no_commit (--no-commit) to leave the group as it is"},
      {options.last && (start == start_position::offset || start == start_position::end),
       "last cannot be combined with start_position end or offset"},
      {options.start_time && options.end_time && options.end_time <= options.start_time,
       "end_time is not after start_time, so there is nothing to read"},
      {options.no_commit && !options.dead_letter_topic.empty(),
       "no_commit only looks at records, so it cannot be combined with dead_letter_topic"},
  });
}

} // namespace

expected<void> check_name(std::string_view option, const std::string& name) {
  static const auto& legal = *new RE2{"[a-zA-Z0-9._-]{1,249}"};
  if (RE2::FullMatch(name, legal))
    return {};
  return fail(errc::invalid_option,
              fmt::format("{}: '{}' is not a valid name; it takes up to 249 of a-z, A-Z, 0-9, '.', '_' and '-'", option,
                          printable(name.substr(0, 100))));
}

expected<void> check_brokers(const std::string& list) {
  const auto addresses = split_list(list);
  if (addresses.empty())
    return fail(errc::invalid_option, "there are no brokers; give at least one HOST:PORT");
  expected<void> valid;
  for (const auto& address : addresses)
    valid = valid ? check_broker(address) : valid;
  return valid;
}

expected<void> check_combinations(const consumer_options& options) {
  const bool pattern = !options.pattern.empty();
  const bool control = options.control_input;
  const bool partitions = !options.partitions.empty();
  const bool at_time = options.start_position == start_position::time;
  const bool at_offset = options.start_position == start_position::offset;
  const std::set<std::int32_t> distinct{options.partitions.begin(), options.partitions.end()};
  const std::initializer_list<std::pair<bool, const char*>> refusals{
      {!pattern && options.topics.empty() && !control,
       "there is nothing to read; give topics, a pattern or control input"},
      {partitions && options.topics.empty() && !pattern, "partitions needs topics"},
      {control && at_offset,
       "control input cannot be combined with start_position offset; give offsets in the commands"},
      {control && !options.bucket.empty(), "control input cannot be combined with bucket, which reads one topic"},
      {options.max_retry_backoff && options.max_retry_backoff < options.retry_backoff,
       "max_retry_backoff is less than retry_backoff"},
      {control && options.until_end, "control input cannot be combined with until_end; stop by a command"},
      {pattern && !options.topics.empty(), "pattern cannot be combined with topics; give one of them"},
      {pattern && partitions, "pattern cannot be combined with partitions; name the topics instead"},
      {pattern && at_offset, "pattern cannot be combined with start_position offset; name one topic instead"},
      {distinct.size() != options.partitions.size(), "partitions names a partition twice"},
      {at_time && !options.start_time, "start_position time needs start_time"},
      {!at_time && options.start_time, "start_time needs start_position time"},
      {at_offset && options.start_offsets.empty(), "start_position offset needs start_offsets"},
      {at_offset && !partitions, "start_position offset needs partitions, one for each of start_offsets"},
      {at_offset && options.start_offsets.size() != options.partitions.size(),
       "start_offsets and partitions differ in length; give one offset for each partition"},
      {at_offset && options.topics.size() > 1, "start_position offset works with one topic only"},
      {!at_offset && !options.start_offsets.empty(), "start_offsets needs start_position offset"},
      {!options.replay.empty() && options.start_position == start_position::committed,
       "replay needs a start_position to replay from"},
      {options.commit_count && options.commit_period,
       "commit_count cannot be combined with commit_period; give one of them"},
      {!options.static_member.empty() && (options.group_id.empty() || partitions),
       "static_member needs group management; give a group_id and no partitions"},
      {options.on_malformed == on_malformed::dead_letter && options.dead_letter_topic.empty(),
       "on_malformed dead-letter needs dead_letter_topic"},
      {options.guarantee == guarantee::at_most_once && (options.max_attempts || !options.dead_letter_topic.empty()),
       "at-most-once commits first and never retries, so it cannot be combined with max_attempts or dead_letter_topic"},
  };
  return check_brokers(options.brokers)
      .and_then([&] { return check_looking(options); })
      .and_then([&] { return refuse_first(refusals); })
      .and_then([&] { return check_names(options); });
}

expected<void> refuse_first(std::initializer_list<std::pair<bool, const char*>> refusals) {
  for (const auto& [refused, why] : refusals)
    if (refused)
      return fail(errc::invalid_option, why);
  return {};
}

} // namespace weir::detail
