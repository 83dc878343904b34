// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir {

/// How a producer chooses the partition of a key.
enum class key_partitioner : std::uint8_t {
  murmur2, ///< The default of Java's client, franz-go and Weir.
  crc32,   ///< The default of librdkafka, and so of kcat and of Confluent's clients for Python, Go and .NET.
  fnv1a,   ///< The default of Sarama.
};

/// Gives the partitions to which any of the partitioners now sends any of the keys, for the option `partitions`. The
/// options must name one topic, and may have no `config_section`. It asks Kafka, and blocks.
///
/// A key can lie elsewhere too: if partitions were added since it was written, or its producer chose in another way.
expected<std::vector<std::int32_t>> partitions_of_keys(const consumer_options& options,
                                                       const std::vector<std::string>& keys,
                                                       const std::vector<key_partitioner>& partitioners = {
                                                           key_partitioner::murmur2, key_partitioner::crc32});

} // namespace weir
