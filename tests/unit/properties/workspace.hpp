// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"

#include <weir/runtime/kafka/library.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace weir::test {

/// A directory for a test's files, and the arguments of `load_properties`.
class workspace {
public:
  workspace() {
    if (!mkdtemp(root_.data()))
      throw std::runtime_error{"cannot make " + root_};
  }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return root_ + '/' + name; }

  void write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path{path(name)}.parent_path());
    std::ofstream{path(name), std::ios::binary} << bytes;
  }

  /// Loads `sources`, with `text` as the file `client.properties`.
  expected<detail::client_properties> load(std::string_view text) {
    write("client.properties", text);
    sources.file = path("client.properties");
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

private:
  std::string root_ = std::filesystem::temp_directory_path() / "weir-test-XXXXXX";
};

} // namespace weir::test
