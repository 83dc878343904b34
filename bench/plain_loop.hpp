// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace weir::bench {

/// What a user would write by hand: a group member with librdkafka's defaults that polls one record at a time.
/// It reads from the beginning until `handle` returns false.
void run_plain_loop(const std::string& brokers, const std::string& topic, const std::string& group,
                    const std::function<bool(std::int64_t offset, std::string_view value)>& handle);

/// Likewise a producer, with the guarantees that are Weir's defaults. It returns when Kafka has confirmed all.
void run_plain_producer(const std::string& brokers, const std::string& topic, std::int64_t count,
                        const std::function<const std::string&(std::int64_t)>& key_of, std::string value);

std::string librdkafka_version();

} // namespace weir::bench
