// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/connection.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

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
                                        holds(upper_case(scheme), "SASL") ? "SASL_SSL" : "SSL or SASL_SSL"));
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
    if (!is_among(assignor, "range roundrobin cooperative-sticky"))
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
