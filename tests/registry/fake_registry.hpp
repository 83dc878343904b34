// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/http_server.hpp"

#include <weir/config/consumer_options.hpp>

#include <nlohmann/json.hpp>

namespace weir::test {

/// A schema registry on loopback, which has GUIDs and can be made to fail.
class fake_registry {
public:
  /// Answers a call in place of the registry, or leaves it to that.
  using fault = std::function<std::optional<http_reply>(const http_call&)>;

  explicit fake_registry(const server_identity& tls = {});

  /// Adds the next version of a subject, and gives its id. `more` has further members, such as `schemaType`.
  int add(const std::string& subject, const std::string& text, const nlohmann::json& more = nlohmann::json::object());

  void fail_with(fault answer);
  void fail_with(const http_reply& answer);
  void recover() { fail_with(fault{}); }

  [[nodiscard]] std::string url() const { return server_.url(); }
  [[nodiscard]] std::string address() const { return server_.address(); }
  [[nodiscard]] std::vector<http_call> calls() const { return server_.calls(); }
  [[nodiscard]] std::vector<std::string> targets() const;

  /// The 17 bytes that name a schema by its GUID.
  static std::string guid_frame(int id) { return '\1' + std::string(15, '\xab') + static_cast<char>(id); }
  static std::string frame(int id);

private:
  http_reply answer(const http_call& call);
  http_reply post(const std::string& subject, bool registers, const nlohmann::json& body);
  nlohmann::json& add_locked(const std::string& subject, nlohmann::json entry);

  std::mutex mutex_;
  fault fault_;
  std::vector<nlohmann::json> schemas_;
  http_server server_;
};

} // namespace weir::test
