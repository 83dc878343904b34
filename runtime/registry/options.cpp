// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/options.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/runtime/http/url.hpp>
#include <weir/runtime/registry/frame.hpp>
#include <weir/runtime/registry/login_options.hpp>

namespace weir::detail::registry {

namespace {

constexpr const char* url_property = "schema.registry.url";

void read_urls(property_reader& given, options& result) {
  for (auto url : split_list(given.text(url_property))) {
    const auto parts = http::parse_url(url);
    if (!parts)
      given.refuse(url_property, "is wrong: " + parts.error().message);
    else if (url.find_first_of("?#") != std::string::npos)
      given.refuse(url_property, "has a query or a fragment; in a password, write ? as %3F and # as %23");
    else if (const auto& user_info = parts->user_info; !user_info.empty())
      result.login.secrets.insert(result.login.secrets.end(),
                                  {user_info.substr(user_info.find(':') + 1), http::basic_login(user_info).substr(6)});
    if (parts && !result.login.keeps_url_login)
      url = parts->shown;
    url.erase(url.find_last_not_of('/') + 1);
    result.urls.push_back(std::move(url));
  }
  if (result.urls.empty())
    given.refuse(url_property, "is not set, but the codec needs a schema registry");
}

/// A negative number stands for no end, as in Java.
void read_duration(property_reader& given, const std::string& name, std::int64_t min, milliseconds& target) {
  const std::int64_t unit = name.ends_with(".sec") ? 1000 : 1;
  if (const auto count = given.number(name, min, forever.count() / unit))
    target = *count < 0 ? forever : milliseconds{*count * unit};
}

void read_connection(property_reader& given, options& result) {
  constexpr std::size_t max_response = std::size_t{8} << 20U;
  auto& http = result.http;
  http.max_body_size = max_response;
  http.connect_timeout = http.timeout = std::chrono::seconds{60};
  read_duration(given, "http.connect.timeout.ms", 1, http.connect_timeout);
  read_duration(given, "http.read.timeout.ms", 1, http.timeout);
  if (!given.text("proxy.host").empty() && !given.required("proxy.port", "proxy.host").empty())
    http.proxy = given.text("proxy.host") + ':' + std::to_string(given.number("proxy.port", 1, 65535).value_or(0));
  read_duration(given, "retries.wait.ms", 1, result.min_backoff);
  read_duration(given, "retries.max.wait.ms", 1, result.max_backoff);
  result.max_backoff = std::max(result.max_backoff, result.min_backoff);
  result.context = given.text("schema.registry.context");
  if (!result.context.empty() && (!result.context.starts_with('.') || boost::contains(result.context, ":")))
    given.refuse("schema.registry.context", "must be a context's name with its dot, such as .eu");
}

void read_reading(property_reader& given, options& result) {
  read_duration(given, "missing.id.cache.ttl.sec", 0, result.missing_ttl);
  read_duration(given, "schema.registry.missing.id.timeout.ms", -1, result.missing_timeout);
  for (const auto& next : split_list(given.text("schema.registry.skip.ids"))) {
    if (const auto number = parse_integer(next); number && std::in_range<std::int32_t>(*number))
      result.skipped_ids.insert(std::to_string(*number));
    else if (const auto guid = schema_id::of_guid(next))
      result.skipped_ids.insert(guid->text());
    else
      given.refuse("schema.registry.skip.ids", "takes ids and GUIDs, separated by commas");
  }
}

part_options read_part(property_reader& given, const std::string& part) {
  const auto class_of = [&](const std::string& name) {
    const auto value = given.text(name);
    return value.substr(value.rfind('.') + 1);
  };
  part_options result;
  if (const auto named = class_of(part + ".subject.name.strategy"); !named.empty())
    result.strategy = named;
  const auto place = class_of(part + ".schema.id.serializer");
  result.has_id_in_header = place == "HeaderSchemaIdSerializer";
  if (!result.has_id_in_header && !place.empty() && place != "PrefixSchemaIdSerializer")
    given.refuse(part + ".schema.id.serializer", "must be PrefixSchemaIdSerializer or HeaderSchemaIdSerializer");
  return result;
}

void read_writing(property_reader& given, options& result) {
  // As in Java, the other two count only without auto.register.schemas.
  const auto fixed_id = given.number("use.schema.id", -1, INT32_MAX).value_or(-1);
  const bool uses_latest = given.flag("use.latest.version", false);
  result.registers = given.flag("auto.register.schemas", true);
  if (!result.registers && fixed_id >= 0)
    result.fixed_id = static_cast<std::int32_t>(fixed_id);
  result.uses_latest = !result.registers && uses_latest;
  result.normalizes = given.flag("normalize.schemas", false);
  read_duration(given, "latest.cache.ttl.sec", -1, result.latest_ttl);
  result.key = read_part(given, "key");
  result.value = read_part(given, "value");
}

} // namespace

bool has_registry(const codec_setup& setup) {
  return !property_reader{setup.properties}.text(url_property).empty();
}

expected<options> read_options(const codec_setup& setup) {
  property_reader given{setup.properties};
  options result;
  if (given.text(url_property) == rig_registry_url)
    return result;
  result.login = read_login(given, setup.token_provider);
  read_urls(given, result);
  read_connection(given, result);
  read_reading(given, result);
  read_writing(given, result);
  return given.outcome()
      .and_then([&] { return http::read_tls_options(setup.properties, "schema.registry."); })
      .map([&](http::tls_options tls) {
        result.http.tls = std::move(tls);
        return std::move(result);
      });
}

} // namespace weir::detail::registry
