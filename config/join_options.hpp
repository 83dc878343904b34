// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir {

struct join_options {
  /// Where the source listens: `HOST:PORT`, or `PORT` for 127.0.0.1. Beyond loopback it needs mutual TLS.
  std::string address{};
  /// In a pool, this node's workers. In a region, it multiplies those of each remote stage.
  std::int64_t workers = 1;
  /// The wait before another try to join. It doubles, up to 16 times this.
  std::chrono::milliseconds backoff{100};
  /// A node decodes for itself, so give it these four as the consumer has them. Only the properties that name plugins
  /// count.
  interceptor_chain interceptors{};
  std::vector<std::string> user_libs{};
  weir::plugins plugins{};
  property_map properties{};
  std::shared_ptr<spdlog::logger> logger{};
};

} // namespace weir
