// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_meter.hpp>
#include <weir/config/detail/settings.hpp>
#include <weir/config/producer_options.hpp>

#include <atomic>
#include <set>

namespace weir::detail {

/// A producer's options, checked. `connection` has the brokers, the login and all of librdkafka's properties.
struct producer_settings : producer_options {
  settings connection;
  std::string bucket_topic{}; ///< The topic that `buckets` are for.
  std::shared_ptr<producer_meter> meter = std::make_shared<producer_meter>();
  /// A region's output topics, which are looked up before its first transaction.
  std::set<std::string> output_topics{};
  /// The largest batch that all topics so far have taken. A region's next producer starts from it.
  std::shared_ptr<std::atomic<std::int64_t>> max_batch_bytes = std::make_shared<std::atomic<std::int64_t>>(INT32_MAX);
};

/// Checks a producer's options, and loads its properties. `section` is the content of `config_section`.
expected<producer_settings> make_producer_settings(const producer_options& options, const client_library& library,
                                                   sourced_map section = {});

/// Makes the settings of a consumer's own producer, which also reads the consumer's properties.
expected<producer_settings> make_output_settings(producer_options tuning, const settings& consumer,
                                                 const client_library& library);

/// The consumer's `output`, with the brokers and credentials that commands have given it since.
producer_settings present_output(const settings& consumer);

} // namespace weir::detail
