// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/settings.hpp>

#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/connection_options.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/config/detail/plugin_settings.hpp>
#include <weir/config/detail/priority_settings.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/config/detail/property_mapping.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

namespace weir::detail {

namespace {

std::vector<std::string> split_topics(const std::vector<std::string>& entries) {
  std::vector<std::string> topics;
  for (const auto& entry : entries)
    std::ranges::move(split_list(entry), std::back_inserter(topics));
  std::ranges::sort(topics);
  topics.erase(std::ranges::unique(topics).begin(), topics.end());
  return topics;
}

/// Chooses a group protocol that this librdkafka is safe for. An unsafe one is an error if `is_option`, and only a
/// warning if a property, perhaps written for another client, asks for it.
expected<void> choose_protocol(settings& result, library_version version, bool is_option) {
  constexpr library_version cooperative_from{2, 10, 1};
  constexpr library_version consumer_from{2, 12, 0};
  const bool is_cooperative = result.group_protocol == group_protocol::cooperative;
  const auto needed = is_cooperative ? cooperative_from : consumer_from;
  if ((is_cooperative || result.group_protocol == group_protocol::consumer) && version < needed) {
    const auto why = fmt::format(
        "needs librdkafka {} or later, but this is {}, {}", to_string(needed), to_string(version),
        is_cooperative ? "which can lose its assignment when it commits during a rebalance, and hang or crash on close"
                       : "which has no finished support for KIP-848");
    if (is_option)
      return fail(errc::unsupported, fmt::format("group_protocol {} {}; upgrade it, or use the eager protocol",
                                                 is_cooperative ? "cooperative" : "consumer", why));
    const std::string property = is_cooperative ? "partition.assignment.strategy" : "group.protocol";
    result.warnings.push_back(
        fmt::format("{}: {} is ignored: it {}", printable(result.loaded.kafka[property].origin), property, why));
    result.loaded.kafka.erase(property);
    result.properties.erase("partition.assignment.strategy");
    result.group_protocol = group_protocol::automatic;
  }
  if (result.group_protocol == group_protocol::automatic)
    result.group_protocol = version < cooperative_from ? group_protocol::eager : group_protocol::cooperative;
  return {};
}

/// Without `security.protocol`, librdkafka would pass over all of TLS and the login, and connect in plain text.
expected<void> require_security_protocol(const client_properties& loaded) {
  if (const auto protocol = loaded.kafka.find("security.protocol");
      protocol != loaded.kafka.end() && !protocol->second.value.empty())
    return {};
  for (const auto* properties : {&loaded.kafka, &loaded.java_only})
    for (const auto& [name, given] : *properties)
      if (is_credential(name) && !given.value.empty() && given.value != "none")
        return fail(errc::invalid_option,
                    fmt::format("{}: {} has no effect, as security.protocol is not set, which means plain text and no "
                                "login; set it to {}, or to PLAINTEXT if that is meant",
                                printable(given.origin), name,
                                name.starts_with("ssl.") ? "SSL or SASL_SSL" : "SASL_SSL"));
  return {};
}

/// Takes the group away from a consumer that only looks, so that nothing else can join it or commit to it.
void settle_no_commit(settings& result) {
  if (!result.no_commit)
    return;
  if (result.start_position == start_position::committed && !result.last)
    result.watched_group = result.group_id;
  result.group_id.clear();
  result.static_member.clear();
  result.properties["allow.auto.create.topics"] = "false";
}

void fill_in_ids(settings& result) {
  std::random_device random;
  result.has_group = !result.group_id.empty();
  if (result.client_id.empty())
    result.client_id = fmt::format("weir-{:08x}{:08x}", random(), random());
  if (!result.has_group && !result.no_commit)
    result.warnings.emplace_back("there is no group id, so the position will not survive a restart");
}

void read_all_unless_named(settings& result) {
  if (!result.topics.empty() || !result.pattern.empty())
    return;
  result.pattern = ".*";
  result.control_input = false;
}

expected<void> fill_in_selection(settings& result) {
  auto& reads = result.reads;
  if (result.topics.empty() && result.pattern.empty()) // The first command chooses the mode.
    return {};
  reads.mode = result.partitions.empty() ? read_mode::subscription : read_mode::assignment;
  reads.buckets = result.buckets;
  reads.bucket = result.bucket;
  if (reads.mode == read_mode::subscription)
    reads.topics = {result.topics.begin(), result.topics.end()};
  for (const auto& topic : result.topics)
    for (const auto partition : result.partitions)
      reads.partitions.insert({topic, partition});
  if (result.pattern.empty())
    return {};
  return topic_pattern::compile(result.pattern).map([&](const topic_pattern& compiled) {
    reads.patterns.emplace(result.pattern, compiled);
  });
}

expected<void> load_sources(settings& result, const client_library& library, sourced_map section) {
  result.sources = sources_of(result, std::move(section));
  result.properties.clear();
  for (const auto& [name, option, value] : {std::tuple{"bootstrap.servers", "brokers", result.brokers},
                                            {"group.id", "group_id", result.group_id},
                                            {"client.id", "client_id", result.client_id},
                                            {"group.instance.id", "static_member", result.static_member}})
    if (!value.empty())
      result.sources.options[name] = {value, std::string{"the option "} + option};
  return load_into(result, client_role::consumer, library);
}

expected<void> add_dead_letters(settings& result, const client_library& library) {
  if (result.dead_letter_topic.empty())
    return {};
  if (result.reads.touches(result.dead_letter_topic))
    return fail(errc::invalid_option, "dead_letter_topic is among the topics that are read; name another");
  result.max_attempts = result.max_attempts.value_or(5);
  return make_output_settings({}, result, library).map([&](producer_settings output) {
    output.connection.properties.erase("transactional.id");
    result.output = std::make_shared<const producer_settings>(std::move(output));
  });
}

} // namespace

expected<void> load_into(settings& result, client_role role, const client_library& library) {
  return load_properties(result.sources, role, library).and_then([&](client_properties loaded) {
    for (const auto& [name, setting] : loaded.kafka)
      result.properties[name] = setting.value;
    result.warnings = loaded.warnings;
    result.loaded = std::move(loaded);
    if (!result.codecs)
      result.codecs = make_codec_setup(result.loaded, result.token_provider);
    return require_security_protocol(result.loaded);
  });
}

expected<void> check_token_source(const settings& result) {
  const bool logs_in = result.property("sasl.mechanism") == "OAUTHBEARER";
  const bool has_own = result.properties.contains("sasl.oauthbearer.token.endpoint.url") ||
                       result.property("sasl.oauthbearer.method") == "oidc" ||
                       result.property("enable.sasl.oauthbearer.unsecure.jwt") == "true";
  if (result.token_provider && !logs_in)
    return fail(errc::invalid_option, "token_provider needs the property sasl.mechanism=OAUTHBEARER");
  if (result.token_provider && has_own)
    return fail(errc::invalid_option,
                "token_provider cannot be combined with properties that get a token; give one of them");
  // The application's provider may stand in for the login of Amazon or Google.
  if (logs_in && !has_own && !result.token_provider && token_login_of(result.properties) == token_login::none)
    return fail(errc::invalid_option,
                "sasl.mechanism is OAUTHBEARER, but nothing gives a token; set token_provider, or "
                "client credentials and sasl.oauthbearer.token.endpoint.url");
  return {};
}

std::string settings::property(const std::string& name) const {
  const auto found = properties.find(name);
  return found == properties.end() ? "" : found->second;
}

std::int32_t settings::number_property(const std::string& name, std::int32_t otherwise) const {
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(parse_integer(property(name)).value_or(otherwise), 0, INT32_MAX));
}

std::optional<std::string> settings::take_property(const std::string& name) {
  auto node = properties.extract(name);
  return node ? std::optional{std::move(node.mapped())} : std::nullopt;
}

std::string settings::bootstrap() const {
  auto all = split_list(brokers);
  for (const auto& seen : split_list(memo->last().brokers))
    if (std::ranges::find(all, seen) == all.end())
      all.push_back(seen);
  return fmt::format("{}", fmt::join(all, ","));
}

expected<settings> make_decoding(const consumer_options& options, const client_library& library) {
  settings result;
  static_cast<consumer_options&>(result) = options;
  return load_sources(result, library, {}).and_then([&] { return apply_plugins(result); }).map([&] { return result; });
}

expected<settings> make_settings(const consumer_options& options, const client_library& library, sourced_map section,
                                 without_topics unnamed) {
  settings result;
  static_cast<consumer_options&>(result) = options;
  result.topics = split_topics(options.topics);
  if (result.on_malformed == on_malformed::automatic)
    result.on_malformed = result.dead_letter_topic.empty() ? on_malformed::stop : on_malformed::dead_letter;
  return bind::check_ranges<consumer_options>(option_table(), result)
      .and_then([&] { return load_sources(result, library, std::move(section)); })
      .and_then([&] { return map_properties(result); })
      .and_then([&] { return settle_priorities(result); })
      .and_then([&] { return settle_bucket(result); })
      .and_then([&] {
        if (unnamed == without_topics::read_all)
          read_all_unless_named(result);
        settle_no_commit(result);
        return check_combinations(result);
      })
      .and_then([&] { return fill_in_selection(result); })
      .and_then([&] { return apply_plugins(result); })
      .and_then([&] { return check_token_source(result); })
      .and_then(
          [&] { return choose_protocol(result, library.version, options.group_protocol != group_protocol::automatic); })
      .and_then([&] {
        fill_in_ids(result);
        result.until_end = result.until_end || result.end_time;
        if (result.filter)
          result.interceptors.push_back(result.filter);
        return add_dead_letters(result, library);
      })
      .map([&] { return result; });
}

} // namespace weir::detail
