// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>
#include <weir/runtime/logger.hpp>

#include <mutex>

namespace weir::detail::kafka {

/// Takes one client's log lines and errors. It is that client's opaque pointer, so it must outlive the client.
class client_log {
public:
  explicit client_log(logger log) : log_{std::move(log)} {}

  void install(rd_kafka_conf_t* conf);

  /// The last trouble with a connection, or an empty string.
  [[nodiscard]] std::string last_problem() const;
  void clear_problem();

  /// Set once the client has given up.
  [[nodiscard]] static std::optional<error> fatal_error(rd_kafka_t* client);

protected:
  static client_log& of(void* opaque) { return *static_cast<client_log*>(opaque); }
  [[nodiscard]] const logger& log() const { return log_; }

private:
  static void on_line(const rd_kafka_t* client, int level, const char* facility, const char* line);

  logger log_;
  mutable std::mutex mutex_;
  std::string problem_;
};

} // namespace weir::detail::kafka
