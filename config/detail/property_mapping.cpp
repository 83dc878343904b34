// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/property_mapping.hpp>

#include <weir/config/detail/option_binding.hpp>
#include <weir/config/detail/properties/forms.hpp>
#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>

namespace weir::detail {

namespace {

void map_names(settings& target) {
  for (const auto& [name, option] : {std::pair{"bootstrap.servers", &target.brokers},
                                     {"group.id", &target.group_id},
                                     {"client.id", &target.client_id},
                                     {"group.instance.id", &target.static_member}})
    if (const auto value = target.take_property(name); value)
      *option = *value;
}

/// Removes a property, and returns whether it was set to anything but `false`.
bool drop(settings& target, const std::string& name) {
  target.loaded.kafka.erase(name);
  return target.take_property(name).value_or("false") != "false";
}

void map_auto_commit(settings& target) {
  using namespace std::chrono_literals;
  std::vector<std::string_view> given;
  if (const auto interval = parse_integer(target.property("auto.commit.interval.ms"));
      interval && !target.commit_period && !target.commit_count) {
    target.commit_period = std::max(std::chrono::milliseconds{*interval}, 100ms);
    target.properties.erase("auto.commit.interval.ms");
    given.emplace_back("auto.commit.interval.ms");
  }
  for (const auto* name :
       {"enable.auto.commit", "auto.commit.enable", "enable.auto.offset.store", "auto.commit.interval.ms"})
    if (target.properties.contains(name) && drop(target, name))
      given.emplace_back(name);
  if (!given.empty())
    target.warnings.push_back(fmt::format(
        "{}: Weir commits acknowledged records itself, {}", fmt::join(given, ", "),
        target.commit_count ? "by commit_count" : "every " + format_duration(target.commit_period.value_or(5s))));
}

void map_batch_size(settings& target) {
  if (const auto max = parse_integer(target.loaded.max_poll_records.value);
      max && target.batch_size == consumer_options{}.batch_size)
    target.batch_size = std::min<std::int64_t>(*max, 1'000'000);
  else
    target.loaded.max_poll_records = {};
}

void drop_overruled(settings& target) {
  constexpr std::string_view budget = "memory_budget bounds the queues";
  for (const auto& [name, why] : {std::pair{"queued.min.messages", budget},
                                  {"queued.max.messages.kbytes", budget},
                                  {"enable.partition.eof", "Weir needs to see the end of each partition"}})
    if (drop(target, name))
      target.warnings.push_back(fmt::format("the property {} is ignored: {}", name, why));
}

/// Returns the index of the property's value among `names`, or nothing if it is absent.
expected<std::optional<std::size_t>> take_choice(settings& target, const std::string& name,
                                                 std::span<const std::string_view> names) {
  const auto value = target.take_property(name);
  if (!value)
    return std::nullopt;
  const auto index = bind::find_choice(*value, names);
  if (!index)
    return fail(errc::invalid_option, name + ": " + index.error().message);
  return *index;
}

expected<void> map_reset(settings& target) {
  using enum offset_reset;
  static constexpr std::array<std::string_view, 8> names{"earliest", "smallest", "beginning", "latest",
                                                         "largest",  "end",      "none",      "error"};
  static constexpr std::array meanings{earliest, earliest, earliest, latest, latest, latest, refuse, refuse};
  if (const auto alias = target.take_property("topic.auto.offset.reset"))
    target.properties.try_emplace("auto.offset.reset", *alias);
  if (const auto age = loading::parse_by_duration(target.property("auto.offset.reset"))) {
    target.properties.erase("auto.offset.reset");
    target.reset = by_duration;
    target.reset_duration = *age;
    return {};
  }
  return take_choice(target, "auto.offset.reset", names).map([&](std::optional<std::size_t> index) {
    target.reset = index ? meanings.at(*index) : unset;
  });
}

expected<void> map_protocol(settings& target) {
  static constexpr std::array<std::string_view, 2> names{"classic", "consumer"};
  const auto protocol = take_choice(target, "group.protocol", names);
  if (!protocol)
    return fail(protocol.error());
  const auto strategy = target.properties.find("partition.assignment.strategy");
  auto implied = *protocol == 1U ? group_protocol::consumer : group_protocol::automatic;
  if (strategy != target.properties.end() && implied == group_protocol::automatic)
    implied =
        strategy->second.find("cooperative") == std::string::npos ? group_protocol::eager : group_protocol::cooperative;
  if (target.group_protocol == group_protocol::automatic)
    target.group_protocol = implied;
  else if (target.group_protocol != implied)
    target.properties.erase("partition.assignment.strategy");
  return {};
}

/// Keeps `revoke_timeout` below `max.poll.interval.ms`, after which the group drops a member that still has its
/// partitions.
void limit_revoke_timeout(settings& target) {
  using std::chrono::milliseconds;
  const milliseconds interval{parse_integer(target.property("max.poll.interval.ms")).value_or(300'000)};
  target.revoke_timeout = std::min(target.revoke_timeout, std::max(interval / 5 * 4, milliseconds{100}));
}

/// Raises two limits that Java's consumer accepts, but that librdkafka refuses beside its defaults of other properties.
void fit_dependent_limits(settings& target) {
  const auto number = [&](const std::string& name) { return parse_integer(target.property(name)); };
  // Weir serves the client however slow the handlers are, so a longer interval changes nothing for them.
  const auto session = number("session.timeout.ms").value_or(45'000);
  if (number("max.poll.interval.ms").value_or(session) < session)
    target.properties["max.poll.interval.ms"] = std::to_string(session);
  // A fetch brings at least one whole record batch, whatever these two are.
  if (const auto fetch = number("fetch.max.bytes"); fetch && *fetch < number("message.max.bytes").value_or(1'000'000))
    target.properties["fetch.max.bytes"] = std::to_string(number("message.max.bytes").value_or(1'000'000));
}

} // namespace

expected<void> map_properties(settings& target) {
  map_names(target);
  map_auto_commit(target);
  map_batch_size(target);
  drop_overruled(target);
  limit_revoke_timeout(target);
  fit_dependent_limits(target);
  return map_reset(target).and_then([&] { return map_protocol(target); });
}

} // namespace weir::detail
