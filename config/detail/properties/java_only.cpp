// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/java_only.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

namespace {

bool is_own_encoding(std::string_view name, client_role role) {
  return name.ends_with("serializer.encoding") &&
         name.ends_with("deserializer.encoding") == (role == client_role::consumer);
}

/// What Weir would do differently from Java if it ignored the property, or an empty string.
std::string_view difference_from_java(const std::string& name, const std::string& value, const draft& target,
                                      client_role role) {
  const auto word = lower_case(value);
  if (is_own_encoding(name, role) && !is_among(word, {"utf-8", "utf8"}))
    return "Weir does not convert strings, so they are not in that encoding";
  if (name == "partitioner.ignore.keys" && role == client_role::producer && word == "true")
    return "Weir places a record by its key; partitioner=random does not";
  if (!target.value_of("security.protocol").ends_with("SSL"))
    return {};
  if (name == "ssl.enabled.protocols" && !boost::contains(word, "tlsv1.2"))
    return "librdkafka cannot be kept from TLS 1.2; set MinProtocol in OpenSSL's configuration for that";
  if (is_among(name, {"ssl.engine.factory.class", "security.providers"}))
    return "Weir cannot run a Java class, so OpenSSL's keys and trust would apply instead";
  return {};
}

/// Refuses a reference to a config provider that Weir lacks. Java would replace it, and Weir would use its text,
/// perhaps as a password.
expected<void> refuse_other_providers(const draft& target) {
  const auto providers = target.java_only.find("config.providers");
  if (providers == target.java_only.end())
    return {};
  for (const auto& provider : split_list(providers->second.value))
    for (const auto& [name, given] : target.settings)
      if (!is_among(provider, {"env", "file", "directory"}) && boost::contains(given.value, "${" + provider + ':'))
        return refuse(given,
                      fmt::format("refers to the config provider {}, but Weir has only env, file and directory; use "
                                  "one of those",
                                  shown_value(provider)),
                      errc::unsupported);
  return {};
}

} // namespace

expected<void> check_java_only(draft& target, client_role role) {
  std::erase_if(target.java_only, [](const auto& entry) { return entry.second.value.empty(); });
  for (const auto& [name, given] : target.java_only)
    if (const auto difference = difference_from_java(name, given.value, target, role); !difference.empty())
      return refuse(given,
                    fmt::format("is {}, but {}. To go on without it, give {}= with no value, as with -X",
                                shown_value(given.value), difference, name),
                    errc::unsupported);
  return refuse_other_providers(target);
}

void warn_of_java_only(draft& target) {
  std::vector<std::string> ignored;
  ignored.reserve(target.java_only.size());
  for (const auto& [name, given] : target.java_only)
    ignored.push_back(fmt::format("{} ({})", shown_name(name), printable(given.origin)));
  if (!ignored.empty())
    target.warnings.push_back(fmt::format("ignored, as only Java's clients have them: {}", fmt::join(ignored, ", ")));
}

} // namespace weir::detail::loading
