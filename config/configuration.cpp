// SPDX-License-Identifier: Apache-2.0
#include <weir/config/configuration.hpp>

#include <weir/config/settings.hpp>

#include <re2/re2.h>

namespace weir::detail {

namespace {

std::string shown_value(const std::string& name, std::string value) {
  if (is_secret(name))
    return "********";
  RE2::GlobalReplace(&value, "://[^,]*@", "://********@"); // A login inside a URL.
  return value.find("-----BEGIN") == std::string::npos ? value : "(PEM, " + std::to_string(value.size()) + " bytes)";
}

} // namespace

configuration describe_configuration(const settings& options, client_role role) {
  const auto& loaded = options.loaded;
  auto all = loaded.kafka;
  all.insert(loaded.codecs.begin(), loaded.codecs.end());
  all.insert(loaded.plugins.begin(), loaded.plugins.end());
  for (const auto& [name, own] : {std::pair{"key.deserializer", loaded.key_codec},
                                  {"value.deserializer", loaded.value_codec},
                                  {"max.poll.records", loaded.max_poll_records}})
    if (!own.value.empty())
      all.emplace(name, own);
  all.emplace("security.protocol", sourced{"plaintext", "the default"});
  if (role == client_role::consumer) {
    all.emplace("isolation.level", sourced{"read_committed", "the default"});
    all.emplace("enable.auto.commit", sourced{"false", "Weir commits itself"});
  } else {
    for (const auto& [name, value] : options.properties)
      all.emplace(name, sourced{value, "Weir's default"});
  }
  configuration described{{}, options.warnings, loaded.key_codec.value, loaded.value_codec.value};
  for (const auto& [name, setting] : all)
    described.settings.push_back({name, shown_value(name, setting.value), setting.origin});
  return described;
}

} // namespace weir::detail
