// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace weir::bench {

/// What a user would write by hand: a consumer with librdkafka's defaults that polls one record at a time. It takes
/// the brokers, topic, partitions, group and properties, and reads from the beginning until `handle` returns false.
void run_plain_loop(const consumer_options& options,
                    const std::function<bool(std::int32_t partition, std::int64_t offset, std::string_view key,
                                             std::string_view value)>& handle);

/// A producer as a user would write it by hand, with the guarantees that are Weir's defaults. It returns when Kafka has
/// confirmed all.
void run_plain_producer(const std::string& brokers, const std::string& topic, std::int64_t count,
                        const std::function<const std::string&(std::int64_t)>& key_of, std::string value);

std::string librdkafka_version();

} // namespace weir::bench
