// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "checks.hpp"

#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/runtime/dispatch/dispatch_rules.hpp>

namespace weir::test {

inline detail::record_block block_of(const offsets& all, std::string_view value = "value") {
  detail::record_block block;
  for (const auto next : all)
    block.append({{next}, -1, std::nullopt, value, {}});
  return block;
}

inline offsets offsets_of(const detail::packed_batch& batch) {
  offsets all;
  for (auto rest = batch.records->bytes(); !rest.empty();)
    all.push_back(detail::record_block::read(rest).offset.value);
  return all;
}

inline detail::dispatch_rules small_rules() {
  return {.budget = 20'000,
          .batch_size = 2,
          .batch_bytes = 2000,
          .max_in_flight = 4,
          .ack_timeout = 60s,
          .retry = {100ms},
          .next_epoch = [last = std::uint64_t{0}]() mutable { return epoch{++last}; }};
}

} // namespace weir::test
