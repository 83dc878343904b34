// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/key_hashes.hpp>

#include <librdkafka/rdkafka.h>

namespace weir::detail::kafka {

std::int32_t partition_by_murmur2(std::string_view key, std::int32_t count) {
  return rd_kafka_msg_partitioner_murmur2(nullptr, key.data(), key.size(), count, nullptr, nullptr);
}

std::int32_t partition_by_crc32(std::string_view key, std::int32_t count) {
  return rd_kafka_msg_partitioner_consistent(nullptr, key.data(), key.size(), count, nullptr, nullptr);
}

std::int32_t partition_by_fnv1a(std::string_view key, std::int32_t count) {
  return rd_kafka_msg_partitioner_fnv1a(nullptr, key.data(), key.size(), count, nullptr, nullptr);
}

} // namespace weir::detail::kafka
