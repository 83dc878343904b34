// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/configuration.hpp>
#include <weir/config/consumer_options.hpp>
#include <weir/protocol/commands.hpp>
#include <weir/protocol/finding.hpp>

namespace weir {

/// Answers questions about options, and the cluster behind them, without a consumer.
class checkup {
public:
  /// Reads and checks the options and their properties, and does not connect. They need no topics, and may have no
  /// `config_section`.
  static expected<checkup> make(const consumer_options& options);

  /// Gives the Kafka properties that a consumer with these options would use.
  [[nodiscard]] weir::configuration configuration() const;

  /// Connects to each broker, and looks at the topics of the options, or at all if they name none. It blocks.
  [[nodiscard]] expected<std::vector<finding>> examine() const;

  /// Asks Kafka which brokers are alive. It blocks.
  [[nodiscard]] expected<broker_list> brokers() const;

private:
  explicit checkup(std::shared_ptr<const detail::settings> options) : options_{std::move(options)} {}

  std::shared_ptr<const detail::settings> options_;
};

} // namespace weir
