// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/client_log.hpp>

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

  weir::token_provider provider_;
};

} // namespace weir::detail::kafka
