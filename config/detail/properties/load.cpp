// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/load.hpp>

#include <weir/config/detail/properties/azure.hpp>
#include <weir/config/detail/properties/codecs.hpp>
#include <weir/config/detail/properties/forms.hpp>
#include <weir/config/detail/properties/java_only.hpp>
#include <weir/config/detail/properties/login.hpp>
#include <weir/config/detail/properties/merge.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/stores.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/config/detail/properties/typo_check.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace loading {

namespace {

/// Lets librdkafka check each value. It skips the names that librdkafka lacks: those of stores that are still to be
/// opened, and `group.protocol`.
expected<void> check_values(const draft& target, const client_library& library) {
  const bool gets_tokens = token_login_of(target) != token_login::none;
  for (const auto& [name, given] : target.settings) {
    const bool is_for_weir =
        (name == "auto.offset.reset" && parse_by_duration(given.value)) || (gets_tokens && is_token_property(name));
    const auto reason = library.names.contains(name) && !is_for_weir ? library.refusal(name, given.value) : "";
    if (reason.empty())
      continue;
    const bool is_lacking =
        boost::contains(reason, "not supported in this build") || reason.starts_with("Unsupported value");
    const auto code = is_lacking ? errc::unsupported : errc::invalid_option;
    if (is_secret(name) || is_secret(given.written_as) || !is_harmless(given.value))
      return refuse(given,
                    fmt::format("is refused by librdkafka {}{}", to_string(library.version),
                                is_lacking ? ", which was built without this feature"
                                           : "; the reason is not shown, as it may quote a secret"),
                    code);
    return refuse(given, fmt::format("cannot be {}: {}", shown_value(given.value), printable(trimmed(reason))), code);
  }
  return {};
}

/// Checks how all sources are written before it opens any file that a value names.
expected<draft> make_draft(const property_sources& given, client_role role, const client_library& library,
                           expander& references) {
  const vocabulary names{role, library};
  draft merged;
  const auto sources = read_sources(given, names, merged.warnings);
  if (!sources)
    return fail(sources.error());
  if (const auto known = check_unknown_names(*sources, names, merged.warnings); !known)
    return fail(known.error());
  for (const auto& written : *sources)
    if (const auto checked = check_for_typos(written, names, library.version); !checked)
      return fail(checked.error());
  return merge_sources(*sources, names, references, merged).map([&] { return std::move(merged); });
}

} // namespace

} // namespace loading

expected<client_properties> load_properties(const property_sources& sources, client_role role,
                                            const client_library& library) {
  loading::expander references{sources.application_dir};
  auto merged = loading::make_draft(sources, role, library, references);
  if (!merged)
    return fail(merged.error());
  auto& target = *merged;
  client_properties result;
  return check_java_only(target, role)
      .and_then([&] { return take_record_settings(target, role, result); })
      .and_then([&] { return translate_brokers(target); })
      .and_then([&] { return translate_dns_lookup(target, library); })
      .and_then([&] { return translate_assignors(target); })
      .and_then([&] { return translate_login(target, references, library); })
      .and_then([&] { return loading::check_values(target, library); })
      .and_then([&] { return translate_stores(target); })
      .and_then([&] { return loading::check_values(target, library); })
      .map([&] {
        warn_of_java_only(target);
        add_azure_defaults(target);
        for (auto& [name, given] : target.settings)
          result.kafka[name] = {std::move(given.value), std::move(given.origin)};
        for (auto& [name, given] : target.java_only)
          result.java_only[name] = {std::move(given.value), std::move(given.origin)};
        result.warnings = std::move(target.warnings);
        return std::move(result);
      });
}

} // namespace weir::detail
