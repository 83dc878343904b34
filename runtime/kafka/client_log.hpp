// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/handles.hpp>

#include <mutex>

namespace weir::detail::kafka {

/// Takes one client's log lines and errors. It is that client's opaque pointer, so it must outlive the client.
class client_log {
public:
  /// `mechanism` is the client's SASL mechanism, or empty if it does not log in.
  explicit client_log(logger log, std::string mechanism = {})
      : log_{std::move(log)}, mechanism_{std::move(mechanism)} {}

  virtual ~client_log() = default;

  void install(rd_kafka_conf_t* conf);

  /// The last trouble with a connection. A refused certificate or login is not displaced by a lesser one.
  [[nodiscard]] std::optional<error> last_problem() const;
  void clear_problem();

  /// Whether Kafka has refused to name the coordinator of the client's group. Calls about the group then only time out.
  [[nodiscard]] virtual bool is_group_denied() { return false; }

  /// The client's fatal error, once it has had one.
  [[nodiscard]] static std::optional<error> fatal_error(rd_kafka_t* client);

protected:
  static client_log& of(void* opaque) { return *static_cast<client_log*>(opaque); }
  [[nodiscard]] const logger& log() const { return log_; }
  void note_problem(error reason);
  /// Clears the last problem only if it is this one.
  void clear_problem(const error& solved);

private:
  /// What a program that the login depends on has complained of, which says more than the login's own failure.
  [[nodiscard]] virtual std::string login_complaint() const { return {}; }

  static void on_line(const rd_kafka_t* client, int level, const char* facility, const char* line);

  logger log_;
  std::string mechanism_;
  mutable std::mutex mutex_;
  std::optional<error> problem_;
};

} // namespace weir::detail::kafka
