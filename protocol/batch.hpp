// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/batch_iterator.hpp>
#include <weir/protocol/verdict.hpp>

namespace weir {

namespace detail {

struct batch_access {
  static auto& packed(auto& batch) { return batch.packed_; }
};

} // namespace detail

/// Records of one partition, in order. It arrives as a CAF request, and the reply acknowledges it.
///
/// Iterating decodes, and passes over malformed records. An iterator's record is valid until it advances.
/// Copies are cheap and share the bytes.
template <class Key, class Value>
class batch {
public:
  using iterator = detail::batch_iterator<Key, Value>;

  batch() = default;

  batch(detail::packed_batch packed, std::shared_ptr<const codecs<Key, Value>> overrides)
      : packed_{std::move(packed)}, overrides_{std::move(overrides)} {}

  [[nodiscard]] iterator begin() const { return {packed_, overrides_.get()}; }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  [[nodiscard]] const topic_partition& source() const { return packed_.source; }
  [[nodiscard]] weir::epoch epoch() const { return packed_.epoch; }

  /// The number of records before decoding. Iterating may give fewer.
  [[nodiscard]] std::size_t raw_size() const { return packed_.records ? packed_.records->size() : 0; }

  /// Whether the epoch has ended, so that a reply counts for nothing and the work may as well be left.
  [[nodiscard]] bool is_stale() const { return packed_.ack_state && packed_.ack_state->is_stale(); }

  /// Limits the reply to the records before `first`. The others come again after a backoff, in a new epoch; until
  /// then they are hidden, in this batch and in the later ones of its partition. Earlier batches are not affected.
  /// A `reason` is logged.
  void retry_from(offset first, std::string reason = {}) const {
    if (packed_.ack_state)
      packed_.ack_state->note(
          {std::max(first, packed_.records->first()), detail::failure_cause::deferred, std::move(reason)});
  }

  /// Says what came of one record, before the batch is answered. A retry hides the later records, as `retry_from` does.
  void answer(offset at, verdict given) const {
    if (packed_.ack_state && at >= packed_.records->first() && at <= packed_.records->last())
      std::move(given).note(*packed_.ack_state, at);
  }

private:
  friend struct detail::batch_access;

  detail::packed_batch packed_;
  std::shared_ptr<const codecs<Key, Value>> overrides_;
};

/// Makes a batch handler from a function of one record, which may return a `verdict` or an `expected`. If it returns an
/// error or throws, the actor lives on, the records before that one count as done, and delivery starts again from it.
/// Stale batches are dropped unseen.
template <class Key, class Value, class Function>
auto each_record(Function function, detail::record_result_check<Function, record<Key, Value>> /*check*/ = {}) {
  constexpr bool takes_record = std::is_invocable_v<Function&, const record<Key, Value>&>;
  static_assert(takes_record, "the function must take a const weir::record<Key, Value>&, with the consumer's types");
  return [function = std::move(function)]([[maybe_unused]] const batch<Key, Value>& records) mutable {
    if constexpr (takes_record)
      for (auto next = records.begin(); next != records.end() && !records.is_stale(); ++next)
        detail::judge_record(*detail::batch_access::packed(records).ack_state, next->offset, function, *next);
  };
}

} // namespace weir
