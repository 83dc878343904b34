// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <span>
#include <stdexcept>
#include <vector>

namespace weir::bench {

/// Takes one measurement in this process, and returns its figures. The words are one of
///
///     speed BROKERS TOPIC loop|library|untuned|two-pollers RECORDS   records a second, checksum
///     busy BROKERS TOPIC MICROSECONDS RECORDS                        the receiver's busy share
///     latency BROKERS                                                p50 and p99 in ms: the loop's, then Weir's
///     idle BROKERS TOPIC                                             the share of a core that Weir's threads use
///     memory BROKERS TOPIC                                           MiB held when the receiver blocks
///     worker ADDRESS MICROSECONDS                                    none; it works for a pool
std::vector<double> measure(std::span<const std::string> words);

std::string fresh_group();

template <class T>
T or_throw(expected<T> result) {
  if (!result)
    throw std::runtime_error{result.error().message};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

} // namespace weir::bench
