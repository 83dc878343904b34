// SPDX-License-Identifier: Apache-2.0
#include <weir/config/properties/forms.hpp>

#include <weir/config/properties/strings.hpp>
#include <weir/config/values.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <map>

namespace weir::detail::loading {

namespace {

expected<std::string> plain_broker_list(std::string list) {
  if (holds(list, "@"))
    return fail(errc::invalid_option, "holds a login; give that as sasl.username and sasl.password");
  if (holds(list, "="))
    return fail(errc::invalid_option, "holds a '='; it takes HOST:PORT, and each property a line of its own");
  std::ranges::replace_if(list, [](char c) { return c == '"' || c == '\'' || c == '\r' || c == '\n'; }, ' ');
  return fmt::format("{}", fmt::join(split_list(list), ","));
}

std::string plain_assignor_list(std::string_view list) {
  static const auto& classes = *new std::map<std::string_view, std::string_view>{
      {"RangeAssignor", "range"},
      {"com.riferrei.kafka.core.BucketPriorityAssignor", "roundrobin"}, // See the option bucket.

      {"RoundRobinAssignor", "roundrobin"},
      {"CooperativeStickyAssignor", "cooperative-sticky"}};
  auto assignors = split_list(list);
  for (auto& assignor : assignors) {
    std::string_view name = assignor;
    skip(name, "org.apache.kafka.clients.consumer.");
    if (const auto found = classes.find(name); found != classes.end())
      assignor = found->second;
  }
  return fmt::format("{}", fmt::join(assignors, ","));
}

/// Continuation lines lose their ends, and OpenSSL needs them.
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
  if (pem.empty() || holds({rest.data(), rest.size()}, "-----"))
    return broken;
  return pem;
}

} // namespace

expected<std::string> to_librdkafka_form(std::string_view name, std::string value) {
  if (name == "bootstrap.servers")
    return plain_broker_list(std::move(value));
  if (name == "partition.assignment.strategy")
    return plain_assignor_list(value);
  if (name.ends_with(".pem") && !value.empty())
    return rebuilt_pem(value);
  const bool is_upper = is_among(name, "sasl.mechanism security.protocol ssl.keystore.type ssl.truststore.type");
  const bool is_lower = is_among(name, "auto.offset.reset client.dns.lookup enable.auto.commit group.protocol "
                                       "isolation.level ssl.endpoint.identification.algorithm");
  if ((is_upper || is_lower) && is_quoted(value))
    return fail(errc::invalid_option, "is in quotes, which count as part of the value; remove them");
  if (is_upper)
    return upper_case(std::move(value));
  if (is_lower)
    value = lower_case(std::move(value));
  if (name == "group.protocol" && !is_among(value, "classic consumer")) // An older librdkafka cannot check it.
    return fail(errc::invalid_option, "must be classic or consumer");
  if (name == "auto.offset.reset" && value == "none")
    return "error";
  if (name == "ssl.endpoint.identification.algorithm" && value.empty())
    return "none";
  if (is_among(name, "socket.receive.buffer.bytes socket.send.buffer.bytes") && value == "-1") // The system's default.
    return "0";
  return value;
}

} // namespace weir::detail::loading
