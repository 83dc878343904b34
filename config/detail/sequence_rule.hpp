// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/resequence_options.hpp>
#include <weir/protocol/batch.hpp>

namespace weir::detail {

/// What one record of a batch is sorted by.
struct sort_key {
  std::size_t index = 0;                ///< In its batch.
  std::int64_t number = 0;              ///< In stream mode.
  std::shared_ptr<const void> record{}; ///< In batch mode.
};

/// The user's function for a resequencer, apart from its types.
struct sequence_rule {
  /// Returns the sort keys of a batch. It leaves out the records that fail, and notes them in the batch's `ack_state`.
  std::function<std::vector<sort_key>(const packed_batch&)> read;
  std::function<bool(const sort_key&, const sort_key&)> is_before; ///< Null in stream mode.
};

/// Refuses values that are out of range, and options of the other mode.
expected<void> check_resequencing(const resequence_options& options, const sequence_rule& rule);

template <class Key, class Value, class Function>
sequence_rule make_sequence_rule(Function function,
                                 const std::shared_ptr<const codecs<Key, Value>>& overrides = nullptr) {
  using typed = record<Key, Value>;
  constexpr bool compares = std::is_invocable_v<const Function&, const typed&, const typed&>;
  constexpr bool fits = compares || std::is_invocable_r_v<std::optional<std::int64_t>, const Function&, const typed&>;
  static_assert(fits, "a resequencer's function must compare two const weir::record<Key, Value>&, or give the number "
                      "of one, with the resequencer's types");
  sequence_rule rule;
  rule.read = [function, overrides](const packed_batch& packed) {
    std::vector<sort_key> keys;
    for (batch_iterator<Key, Value> next{packed, overrides.get()}; next != std::default_sentinel; ++next) {
      const auto index = static_cast<std::size_t>(next.index());
      if constexpr (compares) {
        std::ignore = function;
        keys.push_back({index, 0, std::make_shared<const typed>(*next)});
      } else if constexpr (fits) {
        auto add_number = [&](const typed& one) {
          if (const std::optional<std::int64_t> number = function(one))
            keys.push_back({index, *number});
          else
            packed.ack_state->note({one.offset, failure_cause::malformed, "it has no sequence number"});
        };
        judge_record(*packed.ack_state, next->offset, add_number, *next);
      }
    }
    return keys;
  };
  if constexpr (compares)
    rule.is_before = [function](const sort_key& left, const sort_key& right) -> bool {
      return function(*static_cast<const typed*>(left.record.get()), *static_cast<const typed*>(right.record.get()));
    };
  return rule;
}

} // namespace weir::detail
