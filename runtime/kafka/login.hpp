// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/client_log.hpp>
#include <weir/runtime/kafka/kerberos.hpp>

namespace weir::detail::kafka {

/// The base of a client that logs in to the user's Kafka. It must outlive that client.
class login : public client_log {
public:
  explicit login(const settings& options);

protected:
  /// Makes the client, after `prepare` has added to its configuration.
  expected<client_ptr> open(rd_kafka_type_t type, property_map properties,
                            const std::function<void(rd_kafka_conf_t*)>& prepare);

private:
  void refresh_token(rd_kafka_t* client);
  [[nodiscard]] std::string login_complaint() const override { return tickets_ ? tickets_->kinit_complaint() : ""; }

  std::stop_source closing_;
  weir::token_provider provider_;
  std::optional<error> token_problem_; ///< Only the thread that refreshes tokens uses it, once the client runs.
  std::unique_ptr<ticket_cache> tickets_;
};

} // namespace weir::detail::kafka
