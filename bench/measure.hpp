// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <span>
#include <stdexcept>
#include <vector>

namespace weir::bench {

/// Takes one measurement in this process, and returns its figures. The words are one of
///
///     speed BROKERS TOPIC loop|library RECORDS                       records a second
///     busy BROKERS TOPIC MICROSECONDS RECORDS                        the receiver's busy share
///     latency BROKERS                                                p50 and p99 in ms: the loop's, then Weir's
///     idle BROKERS TOPIC                                             the share of a core that Weir's threads use
///     drain BROKERS TOPICS READER RECEIVER RECORDS                   see `measure_drain`
///     batch BROKERS TOPIC PARTITIONS RECORDS_IN_EACH                 the bytes of the largest batch, unpacked
///     worker ADDRESS MICROSECONDS                                    none; it works for a pool
///     wide-pool BROKERS TOPIC RECORDS                                see `measure_wide_pool`
///     wide-node ADDRESS RECORDS                                      the same, as a worker node
///     waits BROKERS TOPIC RECORDS none|1%                            see `measure_waits`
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
