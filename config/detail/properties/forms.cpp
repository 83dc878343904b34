// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/forms.hpp>

#include <weir/config/detail/properties/java_names.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <array>

namespace weir::detail::loading {

namespace {

expected<std::string> plain_broker_list(std::string list) {
  if (boost::contains(list, "@"))
    return fail(errc::invalid_option, "holds a login; give that as sasl.username and sasl.password");
  if (boost::contains(list, "="))
    return fail(errc::invalid_option, "holds a '='; it takes HOST:PORT, and each property a line of its own");
  std::ranges::replace_if(list, [](char c) { return c == '"' || c == '\'' || c == '\r' || c == '\n'; }, ' ');
  return fmt::format("{}", fmt::join(split_list(list), ","));
}

/// Java's assignor classes, and librdkafka's name for each. librdkafka has no other assignors.
constexpr auto assignor_classes = std::to_array<alias>({
    {"RangeAssignor", "range"},
    {"RoundRobinAssignor", "roundrobin"},
    {"CooperativeStickyAssignor", "cooperative-sticky"},
    {"com.riferrei.kafka.core.BucketPriorityAssignor", "roundrobin"}, // See the option bucket.
});

std::string plain_assignor_list(std::string_view list) {
  auto assignors = split_list(list);
  for (auto& assignor : assignors) {
    std::string_view name = assignor;
    skip(name, "org.apache.kafka.clients.consumer.");
    if (const auto* found = std::ranges::find(assignor_classes, name, &alias::name); found != assignor_classes.end())
      assignor = found->canonical;
  }
  return fmt::format("{}", fmt::join(assignors, ","));
}

bool is_switch(std::string_view name) {
  return name.starts_with("enable.") || name.ends_with(".disable") || name.ends_with(".enable") ||
         is_among(name, {"allow.auto.create.topics", "check.crcs"});
}

/// Spells a truth value as `true` or `false`. librdkafka takes several spellings, and Weir reads some of these
/// properties too.
std::string plain_switch(std::string value) {
  const auto word = lower_case(std::string{trimmed(value)});
  if (is_among(word, {"true", "t", "1"}))
    return "true";
  return is_among(word, {"false", "f", "0"}) ? "false" : std::move(value);
}

/// Puts the line ends back into PEM text. A properties file drops them from continued lines, and OpenSSL needs them.
expected<std::string> rebuilt_pem(const std::string& text) {
  static const auto& filler = *new RE2{R"(\s+|\\[nr])"};
  static const auto& block = *new RE2{R"((?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END ([A-Z0-9 ]+)-----)"};
  // The header of a traditionally encrypted key ends where its cipher's initialisation vector does.
  static const auto& body_form =
      *new RE2{R"((?:Proc-Type:4,ENCRYPTEDDEK-Info:(DES[\w-]+,[0-9A-F]{16}|[\w-]+,[0-9A-F]{32}))?([A-Za-z0-9+/]+=*))"};
  const auto broken = fail(errc::invalid_option, "is not complete PEM, from -----BEGIN to -----END; in a file, each of "
                                                 "its lines but the last must end in a backslash");
  std::string pem;
  re2::StringPiece rest{text};
  for (std::string label, body, end_label; RE2::FindAndConsume(&rest, block, &label, &body, &end_label);) {
    std::string cipher;
    std::string base64;
    RE2::GlobalReplace(&body, filler, "");
    if (label != end_label || !RE2::FullMatch(body, body_form, &cipher, &base64))
      return broken;
    pem += fmt::format("-----BEGIN {}-----\n", label);
    if (!cipher.empty())
      pem += fmt::format("Proc-Type: 4,ENCRYPTED\nDEK-Info: {}\n\n", cipher);
    for (std::size_t at = 0; at < base64.size(); at += 64)
      pem.append(base64, at, 64).append("\n");
    pem += fmt::format("-----END {}-----\n", label);
  }
  if (pem.empty() || boost::contains(std::string_view{rest.data(), rest.size()}, "-----"))
    return broken;
  return pem;
}

} // namespace

std::optional<std::chrono::milliseconds> parse_by_duration(const std::string& value) {
  static const auto& form =
      *new RE2{R"(by_duration:p(?:(\d{1,9})d)?(?:t(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d{1,9})?)s)?)?)"};
  std::array<std::string, 4> parts;
  if (!RE2::FullMatch(value, form, &parts.at(0), &parts.at(1), &parts.at(2), &parts.at(3)) || value.ends_with('p') ||
      value.ends_with('t'))
    return std::nullopt;
  const auto whole = [&](std::size_t index) { return parse_integer(parts.at(index)).value_or(0); };
  const auto seconds = parse_duration((parts.back().empty() ? "0" : parts.back()) + 's');
  if (!seconds)
    return std::nullopt;
  const auto total = std::chrono::minutes{(whole(0) * 24 + whole(1)) * 60 + whole(2)} + *seconds;
  return total <= longest_duration ? std::optional{total} : std::nullopt;
}

expected<std::string> to_librdkafka_form(std::string_view name, std::string value) {
  if (is_switch(name))
    value = plain_switch(std::move(value));
  if (name == "bootstrap.servers")
    return plain_broker_list(std::move(value));
  if (name == "partition.assignment.strategy")
    return plain_assignor_list(value);
  if (name.ends_with(".pem") && !value.empty())
    return rebuilt_pem(value);
  const bool is_upper =
      is_among(name, {"sasl.mechanism", "security.protocol", "ssl.keystore.type", "ssl.truststore.type"});
  const bool is_lower = is_among(name, {"auto.offset.reset", "client.dns.lookup", "enable.auto.commit",
                                        "group.protocol", "isolation.level", "ssl.endpoint.identification.algorithm"});
  if ((is_upper || is_lower) && is_quoted(value))
    return fail(errc::invalid_option, "is in quotes, which count as part of the value; remove them");
  if (is_upper)
    return upper_case(value);
  if (is_lower)
    value = lower_case(value);
  if (name == "group.protocol" && !is_among(value, {"classic", "consumer"})) // An older librdkafka cannot check it.
    return fail(errc::invalid_option, "must be classic or consumer");
  if (name == "auto.offset.reset" && value == "none")
    return "error";
  if (name == "auto.offset.reset" && value.starts_with("by_duration") && !parse_by_duration(value))
    return fail(errc::invalid_option,
                "takes by_duration: and an ISO 8601 duration of up to 3650 days, such as by_duration:PT1H");
  if (name == "ssl.endpoint.identification.algorithm" && value.empty())
    return "none";
  if (is_among(name, {"socket.receive.buffer.bytes", "socket.send.buffer.bytes"}) &&
      value == "-1") // The system's default.
    return "0";
  return value;
}

expected<void> translate_brokers(draft& target) {
  auto brokers = target.take("bootstrap.servers");
  if (!brokers)
    return {};
  static const auto& tls_scheme = *new RE2{R"((?i)(?:^|,)([\w+]*(?:ssl|tls|https))://)"};
  static const auto& any_scheme = *new RE2{R"((^|,)[\w+]+://)"};
  const auto* protocol = target.find("security.protocol");
  if (std::string scheme; RE2::PartialMatch(brokers->value, tls_scheme, &scheme) &&
                          (protocol == nullptr || protocol->value.ends_with("PLAINTEXT")))
    return refuse(*brokers, fmt::format("has a prefix that asks for TLS, but security.protocol is {}; set it to {}",
                                        protocol ? fmt::format("plaintext ({})", printable(protocol->origin))
                                                 : "not set, which means plaintext",
                                        boost::contains(upper_case(scheme), "SASL") ? "SASL_SSL" : "SSL or SASL_SSL"));
  RE2::GlobalReplace(&brokers->value, any_scheme, R"(\1)");
  return target.offer("bootstrap.servers", std::move(*brokers));
}

expected<void> translate_dns_lookup(draft& target, const client_library& library) {
  if (library.names.contains("client.dns.lookup"))
    return {};
  const auto lookup = target.take("client.dns.lookup");
  if (!lookup || lookup->value == "use_all_dns_ips")
    return {};
  return refuse(*lookup,
                fmt::format("can only be use_all_dns_ips with librdkafka {}; other values need 2.2.0",
                            to_string(library.version)),
                errc::unsupported);
}

expected<void> translate_assignors(draft& target) {
  const auto strategy = target.take("partition.assignment.strategy");
  if (!strategy)
    return {};
  auto assignors = split_list(strategy->value);
  for (const auto& assignor : assignors)
    if (std::ranges::count(assignor_classes, assignor, &alias::canonical) == 0)
      return refuse(
          *strategy,
          fmt::format("names an assignor that librdkafka lacks, {}; use range, roundrobin or cooperative-sticky",
                      shown_value(is_harmless(strategy->value) ? assignor : strategy->value)),
          assignor.ends_with("Assignor") ? errc::unsupported : errc::invalid_option);
  // A group of Java clients that all have this list uses its first entry too.
  const bool cooperative = strategy->value.starts_with("cooperative");
  const auto dropped =
      std::erase_if(assignors, [&](const auto& name) { return name.starts_with("cooperative") != cooperative; });
  const auto kept = fmt::format("{}", fmt::join(assignors, ","));
  if (dropped > 0)
    target.warn(*strategy, "mixes eager and cooperative assignors, which librdkafka forbids; it is cut to " + kept);
  return target.offer("partition.assignment.strategy", strategy->with(kept));
}

} // namespace weir::detail::loading
