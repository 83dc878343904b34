// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"
#include "support/scratch_dir.hpp"

#include <weir/runtime/kafka/library.hpp>

namespace weir::test {

/// A directory for a test's files, and the arguments of `load_properties`.
struct workspace : scratch_dir {
  /// Loads `sources`, with `text` as the file `client.properties`.
  expected<detail::client_properties> load(std::string_view text) {
    sources.file = write("client.properties", text);
    return load_properties(sources, role, library);
  }

  /// The settings as sorted `NAME=VALUE`, with `|` between them, or else the error.
  std::string settings_of(std::string_view text) {
    const auto loaded = load(text);
    if (!loaded)
      return loaded.error().message;
    std::string all;
    for (const auto& [name, given] : loaded->kafka)
      all.append(all.empty() ? "" : "|").append(name).append("=").append(given.value);
    return all;
  }

  std::string value_in(std::string_view text, const std::string& name) { return must(load(text)).kafka[name].value; }

  /// Fails unless there is exactly one.
  std::string warning_of(std::string_view text) {
    const auto warnings = must(load(text)).warnings;
    BOOST_TEST_REQUIRE(warnings.size() == 1U);
    return warnings.front();
  }

  judgement refuses(std::string_view text, std::string_view part, errc code = errc::invalid_option) {
    return fails_with(load(text), code, part);
  }

  detail::property_sources sources{.application_dir = "/opt/app"};
  detail::client_role role = detail::client_role::consumer;
  detail::client_library library = detail::kafka::loaded_library();
};

} // namespace weir::test
