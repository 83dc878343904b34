// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The partition, among `count`, that each of librdkafka's hashing partitioners gives a key.
namespace weir::detail::kafka {

std::int32_t partition_by_murmur2(std::string_view key, std::int32_t count);
std::int32_t partition_by_crc32(std::string_view key, std::int32_t count);
std::int32_t partition_by_fnv1a(std::string_view key, std::int32_t count);

/// They are in the order of `key_partitioner`, and tasks store their indexes.
inline constexpr std::array key_hashes{partition_by_murmur2, partition_by_crc32, partition_by_fnv1a};

} // namespace weir::detail::kafka
