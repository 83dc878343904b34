// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/command_fixture.hpp"
#include "support/http_server.hpp"
#include "support/totals_fixture.hpp"

#include <weir/actors/producer.hpp>

namespace weir::test {

/// The path of a file in the folder of the Kafka that has the listeners of `--logins`.
std::string login_file(const std::string& name);

std::int64_t seconds_from_now(std::chrono::seconds span);

/// What the environment of these tests names in place of the providers' own servers and the user's own files.
struct stand_ins {
  stand_ins();

  static stand_ins& get();

  scratch_dir files;
  http_server cloud; ///< Google's metadata server, and AWS's container endpoint and STS.
};

/// Logs in with a properties file. The tests' own clients use the listener without a login.
struct login_fixture : totals_fixture {
  login_fixture();
  login_fixture(const login_fixture&) = delete;
  login_fixture& operator=(const login_fixture&) = delete;
  ~login_fixture();

  /// Writes the file: the listener's address and its CA, and then `properties`.
  void use(const std::string& listener_name, const std::string& properties);

  [[nodiscard]] expected<producer> try_producer(const std::string& target);

  /// Runs the `weir` command with the file, and with these changes to its environment, as `env` takes them.
  [[nodiscard]] process_result run_weir(const words& environment, const words& arguments) const;

  /// Whether `weir produce` may write where only `principal` may.
  [[nodiscard]] judgement command_is(const std::string& principal, const words& environment = {});

  /// Makes a topic that only `principal` may write to.
  std::string topic_of(const std::string& principal);

  /// Uses the login in a producer, both fetchers, the command, and a region's transactions. `fallback` is part of the
  /// reason why the direct fetcher cannot, or empty if it can.
  void check_all_clients(const std::string& principal, const std::string& fallback = "");

  /// Reads and writes until `has_renewed` and then once more. Nothing may be lost or repeated, and no group rebalance.
  void check_renewal(const std::function<bool()>& has_renewed);
};

} // namespace weir::test
