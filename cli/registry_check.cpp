// SPDX-License-Identifier: Apache-2.0
#include "registry_check.hpp"

#include "schema_file.hpp"
#include "schema_json.hpp"

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/registry_names.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/runtime/http/url.hpp>
#include <weir/runtime/registry/calls.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

bool needs_registry(const configuration& described) {
  return detail::registry::has_registry(*described.codec_setup) || described.key_codec == "registry" ||
         described.value_codec == "registry";
}

/// Loading takes any name with the registry's prefixes, since other codecs may have their own.
void add_unused_names(const detail::codec_setup& setup, std::vector<finding>& found) {
  using namespace detail::loading;
  for (const auto& [name, given] : setup.properties) {
    std::string_view rest = name;
    skip(rest, "schema.registry.");
    if (!is_among(name, registry_names) && !is_among(rest, registry_names) && !rest.starts_with("ssl.") &&
        !rest.starts_with("sasl.") && !rest.starts_with("request.header."))
      found.push_back(
          {finding_kind::warning, located(given.origin, "the registry's client does not use " + shown_name(name))});
  }
}

finding judge_subject(const std::string& subject, const detail::registry::known_schema& latest) {
  const auto& content = latest.content();
  const auto& id = latest.about().number;
  const auto what = fmt::format("the latest schema of the subject '{}' has the id {}, and is in {}", subject,
                                id ? id->text() : "", to_string(content.format));
  const auto usable =
      choose_message(content, {}).and_then([&](const auto& path) { return make_schema_json(content, path); });
  if (!usable)
    return {finding_kind::problem, what + ", but cannot be used: " + usable.error().message};
  if (latest.about().has_rules)
    return {finding_kind::warning, what + "; it has the rules of a data contract, and Weir runs none"};
  return {finding_kind::fine, what};
}

void add_subject(detail::registry::connection& via, const std::string& name, bool is_expected,
                 std::vector<finding>& found) {
  const auto subject = qualified(via.settings(), name);
  const auto latest = get_latest(via, subject);
  if (latest)
    found.push_back(judge_subject(subject, **latest));
  else if (is_expected || latest.error().cause != detail::registry::call_error::kind::missing)
    found.push_back({finding_kind::warning, fmt::format("the subject '{}': {}", subject, latest.error().message)});
}

} // namespace

expected<void> check_registry_properties(const configuration& described) {
  if (!needs_registry(described))
    return {};
  return detail::registry::read_options(*described.codec_setup).map([](const detail::registry::options&) {});
}

std::vector<finding> examine_registry(const configuration& described, const consumer_options& options) {
  auto settings = detail::registry::read_options(*described.codec_setup);
  if (!settings)
    return {};
  settings->http.timeout = std::min(settings->http.timeout, options.broker_timeout);
  std::vector<finding> found;
  std::optional<detail::registry::connection> working;
  for (const auto& url : settings->urls) {
    auto alone = std::make_shared<detail::registry::options>(*settings);
    alone->urls = {url};
    detail::registry::connection via{alone};
    const auto subjects = via.call("/subjects?limit=1");
    const auto name = "the schema registry at " + detail::http::shown_url(url);
    if (!subjects || !subjects->is_array()) {
      found.push_back({finding_kind::problem, subjects ? name + " does not list subjects; check schema.registry.url"
                                                       : "the schema registry: " + subjects.error().message});
      continue;
    }
    found.push_back({finding_kind::fine, name + " answers"});
    working = std::move(via);
  }
  if (working) {
    for (auto& next : found) // A dead URL in the list is harmless if another answers.
      next.kind = std::min(next.kind, finding_kind::warning);
    for (const auto& entry : options.topics)
      for (const auto& topic : split_list(entry)) {
        if (settings->key.strategy == "TopicNameStrategy")
          add_subject(*working, topic + "-key", described.key_codec == "registry", found);
        if (settings->value.strategy == "TopicNameStrategy")
          add_subject(*working, topic + "-value", described.value_codec == "registry", found);
      }
  }
  add_unused_names(*described.codec_setup, found);
  return found;
}

} // namespace weir::cli
