// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/producer_settings.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/connection_options.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/config/detail/plugin_settings.hpp>
#include <weir/config/detail/priority_settings.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/token_source.hpp>
#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>
#include <cstdlib>

namespace weir::detail {

namespace {

constexpr const char* acks_property = "request.required.acks";
constexpr const char* retries_property = "message.send.max.retries";
constexpr const char* in_flight_property = "max.in.flight.requests.per.connection";

/// The options that are not at their defaults, as properties.
sourced_map options_as_properties(const producer_options& options) {
  sourced_map found;
  const auto set = [&found](const char* name, const char* option, bool is_set, const auto& value) {
    if (is_set)
      found[name] = {fmt::format("{}", value), std::string{"the option "} + option};
  };
  const auto set_time = [&set](const char* name, const char* option, std::optional<std::chrono::milliseconds> time) {
    set(name, option, time.has_value(), time.value_or(std::chrono::milliseconds{}).count());
  };
  static constexpr std::array codecs{"none", "gzip", "snappy", "lz4", "zstd"};
  set("bootstrap.servers", "brokers", !options.brokers.empty(), options.brokers);
  set("client.id", "client_id", !options.client_id.empty(), options.client_id);
  set(acks_property, "acks", options.acks != acks::all, options.acks == acks::leader ? 1 : 0);
  set("enable.idempotence", "idempotence", !options.idempotence, false);
  set(retries_property, "retries", options.retries.has_value(), options.retries.value_or(0));
  set(in_flight_property, "max_in_flight", options.max_in_flight.has_value(), options.max_in_flight.value_or(0));
  set("batch.size", "batch_bytes", options.batch_bytes.has_value(), options.batch_bytes.value_or(0));
  set("compression.codec", "compression", options.compression != compression::none,
      codecs.at(static_cast<std::size_t>(options.compression)));
  set_time("message.timeout.ms", "delivery_timeout", options.delivery_timeout);
  set_time("retry.backoff.ms", "retry_backoff", options.retry_backoff);
  set_time("queue.buffering.max.ms", "linger", options.linger);
  return found;
}

/// Gives one spelling to the values that Weir compares. librdkafka takes words in any case, three spellings of each
/// truth value, and numbers as C writes them.
void normalize_values(property_map& properties) {
  for (const std::string name :
       {acks_property, retries_property, in_flight_property, "batch.size", "message.timeout.ms",
        "transaction.timeout.ms", "enable.idempotence", "allow.auto.create.topics"}) {
    const auto found = properties.find(name);
    if (found == properties.end())
      continue;
    auto& value = found->second;
    value = loading::lower_case(std::string{loading::trimmed(value)});
    char* end = nullptr;
    const auto number = std::strtoll(value.c_str(), &end, 0);
    if (!name.starts_with("enable.") && !name.starts_with("allow."))
      value = end == value.c_str() ? value : std::to_string(number);
    else if (value == "t" || value == "1")
      value = "true";
    else if (value == "f" || value == "0")
      value = "false";
  }
}

expected<void> choose_defaults(settings& connection) {
  auto& properties = connection.properties;
  normalize_values(properties);
  const auto wanted_acks = properties.try_emplace(acks_property, "all").first->second;
  const bool may_be_idempotent =
      (wanted_acks == "all" || wanted_acks == "-1") && connection.property(retries_property) != "0";
  const bool is_idempotent =
      properties.try_emplace("enable.idempotence", may_be_idempotent ? "true" : "false").first->second == "true";
  if (is_idempotent && !may_be_idempotent)
    return fail(errc::invalid_option, "enable.idempotence needs acks=all, and retries above 0");
  const auto in_flight = properties.try_emplace(in_flight_property, is_idempotent ? "5" : "1").first->second;
  if (is_idempotent && parse_integer(in_flight).value_or(0) > 5)
    return fail(errc::invalid_option, "max_in_flight is " + in_flight +
                                          ", but idempotence allows 5 at most; lower it, or turn idempotence off");
  properties.try_emplace("message.timeout.ms", "120000");
  properties.try_emplace("partitioner", "murmur2_random");
  properties.try_emplace("allow.auto.create.topics", "false");
  properties.try_emplace("client.id", "weir");
  properties["queue.buffering.max.messages"] = "10000000"; // `memory_budget` bounds the queue.
  properties["queue.buffering.max.kbytes"] = "2147483647";
  return {};
}

expected<producer_settings> settle_producer(const producer_options& options, property_sources sources,
                                            const client_library& library, const settings* consumer = nullptr) {
  producer_settings result{options, {}};
  auto& connection = result.connection;
  connection.sources = std::move(sources);
  connection.sources.options = options_as_properties(options);
  connection.token_provider = options.token_provider;
  connection.logger = options.logger;
  connection.broker_timeout = options.broker_timeout;
  return bind::check_ranges<producer_options>(producer_option_table(), options)
      .and_then([&] { return options.topic.empty() ? expected<void>{} : check_name("topic", options.topic); })
      .and_then([&] { return load_into(connection, client_role::producer, library); })
      .and_then([&] {
        // Weir reads some of a consumer's properties itself, and librdkafka would refuse their values.
        std::erase_if(connection.properties, [](const auto& entry) {
          return entry.first.starts_with("group.") || entry.first.ends_with("auto.offset.reset") ||
                 entry.first == "partition.assignment.strategy" || entry.first == "delivery.report.only.error";
        });
        connection.brokers = connection.property("bootstrap.servers");
        connection.client_id = connection.group_id = "weir"; // For the client that checks new brokers.
        return check_brokers(connection.brokers);
      })
      // Dead letters must keep their bytes, so a consumer's own producer takes no plugins.
      .and_then([&] { return consumer ? expected<void>{} : apply_plugins(result); })
      .and_then([&] { return settle_buckets(result, consumer); })
      // It also has that consumer's tokens.
      .and_then([&] { return consumer ? expected<void>{} : check_token_source(connection); })
      .and_then([&] { return choose_defaults(connection); })
      .map([&] { return result; });
}

} // namespace

expected<producer_settings> make_producer_settings(const producer_options& options, const client_library& library,
                                                   sourced_map section) {
  return settle_producer(options, sources_of(options, std::move(section)), library)
      .and_then([](producer_settings settled) -> expected<producer_settings> {
        if (settled.connection.properties.contains("transactional.id"))
          return fail(errc::invalid_option,
                      "transactional.id is set, but only a region writes in transactions; remove it");
        return settled;
      });
}

expected<producer_settings> make_output_settings(producer_options tuning, const settings& consumer,
                                                 const client_library& library) {
  if (!tuning.brokers.empty() || !tuning.properties_file.empty() || !tuning.config_section.empty() ||
      !tuning.secrets_dir.empty())
    return fail(errc::invalid_option,
                "output: the brokers and the properties' sources are the consumer's; leave them out");
  if (!tuning.user_libs.empty() || !tuning.plugins.codecs.empty() || !tuning.plugins.interceptors.empty() ||
      !tuning.plugins.partitioners.empty())
    return fail(errc::invalid_option, "output: it takes no plugins; give it interceptors or partition_by");
  auto sources = consumer.sources;
  for (const auto& [name, value] : tuning.properties)
    sources.properties[name] = value;
  tuning.brokers = consumer.brokers;
  tuning.client_id = tuning.client_id.empty() ? consumer.client_id : tuning.client_id;
  tuning.token_provider = consumer.token_provider;
  tuning.logger = consumer.logger;
  tuning.broker_timeout = consumer.broker_timeout;
  return settle_producer(tuning, std::move(sources), library, &consumer)
      .and_then([](producer_settings settled) -> expected<producer_settings> {
        if (settled.connection.property(acks_property) == "0")
          return fail(errc::invalid_option,
                      "acks is 0, but output and dead letters must be confirmed before offsets advance");
        return settled;
      });
}

producer_settings present_output(const settings& consumer) {
  auto output = *consumer.output;
  auto& connection = output.connection;
  connection.brokers = consumer.brokers;
  connection.memo = consumer.memo;
  connection.token_provider = consumer.token_provider;
  std::erase_if(connection.properties, [](const auto& entry) { return is_login_property(entry.first); });
  for (const auto& [name, value] : consumer.properties)
    if (is_login_property(name))
      connection.properties[name] = value;
  return output;
}

} // namespace weir::detail
