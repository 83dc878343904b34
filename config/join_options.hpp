// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir {

/// How a worker node joins a pool or a region in another process.
struct join_options {
  /// Where the source listens: `HOST:PORT`, or `PORT` for 127.0.0.1. Beyond loopback it needs mutual TLS.
  std::string address{};
  /// In a pool, this node's workers. In a region, it multiplies those of each remote stage.
  std::int64_t workers = 1;
  /// The wait before another try to join. It doubles, up to 16 times this.
  std::chrono::milliseconds backoff{100};
  /// The consumer's interceptors. A node decodes records itself, so it needs the same ones.
  interceptor_chain interceptors{};
  /// The consumer's plugins: shared objects, or directories of them.
  std::vector<std::string> user_libs{};
  /// The consumer's codecs and interceptors that properties can name.
  weir::plugins plugins{};
  /// The consumer's properties. Only those that name plugins, and those of a schema registry, have an effect here.
  property_map properties{};
  /// Gets the log lines, from several threads. If null, they go to standard error, or to spdlog's default logger once
  /// the application has set one.
  std::shared_ptr<spdlog::logger> logger{};
  /// The path of a Java properties file with more properties.
  std::string properties_file{};
};

} // namespace weir
