// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/batch_iterator.hpp>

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
  [[nodiscard]] bool is_stale() const { return packed_.receipt && packed_.receipt->is_stale(); }

  /// Limits the reply to the records before `first`. The others come again after a backoff, in a new epoch; until
  /// then they are hidden, in this batch and in the later ones of its partition. Earlier batches are not affected.
  /// A `reason` is logged.
  void retry_from(offset first, std::string reason = {}) const {
    if (packed_.receipt)
      packed_.receipt->note(
          {std::max(first, packed_.records->first()), detail::halt_cause::deferred, std::move(reason)});
  }

private:
  friend struct detail::batch_access;

  detail::packed_batch packed_;
  std::shared_ptr<const codecs<Key, Value>> overrides_;
};

/// Makes a batch handler from a function of one record. If the function throws, the actor lives on, the records before
/// that one count as done, and delivery starts again from it. Stale batches are dropped unseen.
template <class Key, class Value, std::invocable<const record<Key, Value>&> Function>
auto each_record(Function function) {
  return [function = std::move(function)](const batch<Key, Value>& records) mutable {
    for (auto next = records.begin(); next != records.end() && !records.is_stale(); ++next) {
      try {
        function(*next);
      } catch (const std::exception& thrown) {
        detail::batch_access::packed(records).receipt->note(
            {next->offset, detail::halt_cause::failed, std::string{"the handler threw: "} + thrown.what()});
      }
    }
  };
}

} // namespace weir
