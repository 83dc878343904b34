// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/batch_iterator.hpp>
#include <weir/protocol/verdict.hpp>

#include <ranges>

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
  /// An input iterator over `record<Key, Value>`.
  using iterator = detail::batch_iterator<Key, Value>;

  batch() = default;

  /// Weir makes the batches. A test gets them from `testing::feed` or a `testing::rig`.
  batch(detail::packed_batch packed, std::shared_ptr<const codecs<Key, Value>> overrides)
      : packed_{std::move(packed)}, overrides_{std::move(overrides)} {}

  /// Decodes the first record.
  [[nodiscard]] iterator begin() const { return {packed_, overrides_.get()}; }

  /// The end of the records.
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  /// The same records as a range of `record_view`, which decodes and copies nothing. Interceptors still run. The range
  /// must not outlive this batch.
  [[nodiscard]] auto views() const& {
    return std::ranges::subrange{detail::batch_iterator<blob, blob, record_view>{packed_, nullptr}, end()};
  }

  /// The views of a temporary batch would dangle.
  void views() const&& = delete;

  /// The partition that the records are from.
  [[nodiscard]] const topic_partition& source() const { return packed_.source; }

  /// The run of delivery that the batch belongs to. A retry, a seek or a rebalance starts a new one.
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

  /// Gives the verdict for one record, before the batch is answered. A retry hides the later records, as `retry_from`
  /// does.
  void answer(offset at, verdict given) const {
    if (packed_.ack_state && at >= packed_.records->first() && at <= packed_.records->last())
      std::move(given).note(*packed_.ack_state, at);
  }

private:
  friend struct detail::batch_access;

  detail::packed_batch packed_;
  std::shared_ptr<const codecs<Key, Value>> overrides_;
};

namespace detail {

template <class Function, class Key, class Value>
concept takes_record = std::is_invocable_v<Function&, const record<Key, Value>&>;

/// A generic function gets decoded records, and is never instantiated for a view.
template <class Function, class Key, class Value>
concept takes_view = !takes_record<Function, Key, Value> && std::is_invocable_v<Function&, const record_view&>;

/// See `result_check`.
template <class Function, class Key, class Value>
using record_result_check = result_check<result_is_ignored<
    Function, const std::conditional_t<takes_view<Function, Key, Value>, record_view, record<Key, Value>>>>;

/// Calls `function` for each record or view. Once `is_cancelled()`, the remaining records are left to come again.
template <class Key, class Value, class Function>
void handle_records(const batch<Key, Value>& records, [[maybe_unused]] Function& function, auto is_cancelled) {
  [[maybe_unused]] const auto handle_from = [&](auto next) {
    for (; next != records.end() && !records.is_stale(); ++next) {
      if (is_cancelled())
        return records.retry_from(next->offset);
      judge_record(*batch_access::packed(records).ack_state, next->offset, function, *next);
    }
  };
  if constexpr (takes_record<Function, Key, Value>)
    handle_from(records.begin());
  else if constexpr (takes_view<Function, Key, Value>)
    handle_from(records.views().begin());
  else
    static_assert(takes_record<Function, Key, Value>, "the function must take a const weir::record<Key, Value>&, with "
                                                      "the consumer's types, or a const weir::record_view&");
}

} // namespace detail

/// Makes a batch handler from a function of one `const record<Key, Value>&`, or of one `const record_view&`.
///
/// The function may return a `verdict` or an `expected`. If it returns an error or throws, the actor lives on, the
/// records before that one count as done, and delivery starts again from that one. Stale batches are dropped unseen.
template <class Key, class Value, class Function>
auto each_record(Function function, detail::record_result_check<Function, Key, Value> /*check*/ = {}) {
  return [function = std::move(function)](const batch<Key, Value>& records) mutable {
    detail::handle_records(records, function, [] { return false; });
  };
}

} // namespace weir
