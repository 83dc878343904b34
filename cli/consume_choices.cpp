// SPDX-License-Identifier: Apache-2.0
#include "consume_choices.hpp"

#include "field.hpp"
#include "properties_file.hpp"
#include "registry_reading.hpp"

#include <weir/actors/checkup.hpp>

#include <re2/re2.h>
#include <spdlog/spdlog.h>

namespace weir::cli {

namespace {

bool has_filter(const consume_command& command) {
  const auto& filter = command.filter;
  return !filter.keys.empty() || !filter.headers.empty() || !filter.text.empty() || filter.since || filter.until ||
         !command.expression.empty();
}

expected<configuration> describe_options(consumer_options& options) {
  return keep_properties_file(options.properties_file)
      .and_then([&] { return checkup::make(options); })
      .map([](const checkup& checked) { return checked.configuration(); });
}

/// Refuses a group that only a properties file names. That group is often a service's, which would never see the
/// records that this command commits.
expected<void> refuse_group_of_file(const configuration& described) {
  const auto group = find_setting(described, "group.id");
  if (!group)
    return {};
  const auto member = find_setting(described, "group.instance.id");
  return fail(errc::invalid_option,
              fmt::format("{0}: group.id is '{1}'; give -G '{1}' to read and commit as {2} of that group, whose other "
                          "members then do not get those records, --no-commit to look at the records that it has yet "
                          "to read, or --no-group to read without touching it",
                          group->origin, group->value,
                          member ? fmt::format("the static member '{}'", member->value) : "a member"));
}

/// A command that picks records never commits, since the group would lose all that it has not picked.
expected<void> choose_group(const consume_command& command, consumer_options& options) {
  const bool picks = options.last || has_filter(command);
  const auto property =
      std::ranges::find_if(options.properties, [](const auto& given) { return given.first.ends_with("group.id"); });
  const bool has_property = property != options.properties.end();
  const auto named = options.group_id.empty() && has_property ? property->second : options.group_id;
  if (command.no_group && has_property)
    return fail(errc::invalid_option, "--no-group cannot be combined with -X group.id; give one of them");
  if (picks && !options.no_commit && !named.empty())
    return fail(errc::invalid_option,
                fmt::format("--last, --since, --until and the filters leave records out, which the group '{}' would "
                            "then never get; add --no-commit to look without joining or changing it",
                            named));
  if (picks && !options.dead_letter_topic.empty())
    return fail(errc::invalid_option, "--last, --since, --until and the filters only look at records, so they cannot "
                                      "be combined with --dead-letter-topic");
  const bool has_no_group = command.no_group || (picks && !options.no_commit);
  if (has_no_group)
    options.properties.insert({{"group.id", ""}, {"group.instance.id", ""}});
  options.no_commit = options.no_commit || picks;
  if (has_no_group || options.no_commit || has_property || !named.empty() ||
      (options.properties_file.empty() && options.secrets_dir.empty()))
    return {};
  return describe_options(options).and_then(refuse_group_of_file);
}

/// Gives the part of a value in which text is searched: its bytes, or the digits of a number, which go into `digits`.
expected<std::string_view> searched_text(field_decoder decoder, std::string_view bytes, std::string& digits) {
  return view_field(decoder, bytes).map([&](const std::optional<field_view>& value) -> std::string_view {
    const auto* decoded = value ? std::get_if<field>(&*value) : nullptr;
    if (!decoded)
      return bytes;
    std::visit(
        [&digits]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::string>)
            digits = held;
          else
            append_text(digits, held);
        },
        *decoded);
    return digits;
  });
}

expected<interceptor> make_filter(record_filter filter, const std::string& expression, field_decoder decoder) {
  const auto text = std::exchange(filter.text, {});
  if (text.empty() && expression.empty())
    return filter;
  const auto compiled = std::make_shared<const RE2>(expression, RE2::Quiet);
  if (!compiled->ok())
    return fail(errc::invalid_option, "--grep: the expression is not valid: " + compiled->error());
  return [=](const raw_message& message) -> expected<bool> {
    if (!message.value || !filter(message))
      return false;
    std::string digits;
    return searched_text(decoder, *message.value, digits).map([&](std::string_view value) {
      return value.find(text) != std::string_view::npos &&
             (compiled->pattern().empty() || RE2::PartialMatch({value.data(), value.size()}, *compiled));
    });
  };
}

/// Narrows the options to the partitions of the keys, and says so, because a key can lie elsewhere too.
expected<void> choose_partitions(const consume_command& command, const configuration& described,
                                 const std::vector<std::string>& keys, consumer_options& options) {
  const auto codec = find_setting(described, "key.deserializer");
  if (command.key_type == "registry" || described.key_codec == "registry" || (codec && described.key_codec.empty()))
    return fail(errc::invalid_option,
                "a key's partition follows from its bytes in Kafka, which are not known with this "
                "key type or key.deserializer; search all partitions");
  return partitions_of_keys(options, keys, command.partitioners).map([&](std::vector<std::int32_t> partitions) {
    spdlog::warn("reading only partition {}; the key can also lie elsewhere, if partitions were added or its producer "
                 "chooses in another way, so search without --key-partition and --partitioner to be sure",
                 fmt::join(partitions, " and "));
    options.partitions = std::move(partitions);
  });
}

expected<void> choose_filter(const consume_command& command, const configuration& described,
                             consumer_options& options) {
  auto filter = command.filter;
  const auto& key_type = command.key_type.empty() ? described.key_codec : command.key_type;
  filter.keys.clear();
  for (const auto& key : command.filter.keys) {
    if (key_type == "registry") {
      const auto texts = json_keys_for(key);
      if (!texts)
        return fail(texts.error());
      filter.keys.insert(filter.keys.end(), texts->begin(), texts->end());
      continue;
    }
    const auto bytes = encode_field(key, key_type);
    if (!bytes)
      return fail(errc::invalid_option,
                  fmt::format("--key: keys are {}, so '{}' must be {}", key_type, key, bytes.error().message));
    filter.keys.push_back(*bytes);
  }
  return make_filter(filter, command.expression, decoder_for(command.value_type, described.value_codec))
      .and_then([&](interceptor made) {
        options.filter = std::move(made);
        return command.partitioners.empty() ? expected<void>{}
                                            : choose_partitions(command, described, filter.keys, options);
      });
}

} // namespace

std::optional<effective_setting> find_setting(const configuration& described, std::string_view name) {
  const auto found = std::ranges::find(described.settings, name, &effective_setting::name);
  return found == described.settings.end() || found->value.empty() ? std::nullopt : std::optional{*found};
}

expected<void> choose_records(const consume_command& command, consumer_options& options) {
  if (auto chosen = choose_group(command, options); !chosen || (!has_filter(command) && !options.end_time))
    return chosen;
  return describe_options(options).and_then([&](const configuration& described) {
    // From the end, which is the usual start, a search would find nothing.
    if (options.start_position == start_position::committed && !find_setting(described, "group.id"))
      options.start_position = start_position::beginning;
    return has_filter(command) ? choose_filter(command, described, options) : expected<void>{};
  });
}

} // namespace weir::cli
