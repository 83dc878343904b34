// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer.hpp>
#include <weir/actors/detail/inbox.hpp>
#include <weir/actors/detail/own_system.hpp>

namespace weir {

template <class Key, class Value>
class reader;

namespace detail {

template <class Key, class Value, class... Codecs>
expected<reader<Key, Value>> open_with_own_system(const consumer_options& options, Codecs... overrides) {
  const auto system = make_own_system();
  auto source = spawn_consumer<Key, Value>(*system, options, std::move(overrides)...);
  if (!source)
    return fail(source.error());
  return reader<Key, Value>{system, std::move(*source)};
}

} // namespace detail

/// A blocking iterator over a consumer's records, for code that is no actor; `open_reader` makes one. One thread at a
/// time may use it.
///
/// A record is done when the next one is asked for, or on `close`. So the record in hand when the reader is destroyed
/// without `close` is delivered again. A record at which an exception has left a range-based `for` is not done, even if
/// `close` follows, and a new loop begins with it. Only `next` passes over such a record.
template <class Key, class Value>
class reader {
public:
  /// An input iterator. Advancing it marks the present record as done, and waits for the next.
  class iterator {
  public:
    using value_type = record<Key, Value>;  ///< What the iterator gives.
    using difference_type = std::ptrdiff_t; ///< As the iterator concepts require.

    iterator() = default;
    iterator(const iterator&) = default;
    iterator& operator=(const iterator&) = default;

    /// Notes whether an exception is leaving the loop.
    ~iterator() {
      if (const auto failed = has_failed_.lock(); failed && std::uncaught_exceptions() > exceptions_)
        *failed = true;
    }

    /// The record in hand.
    const value_type& operator*() const { return *current_; }

    /// Whether the consumer has ended.
    bool operator==(std::default_sentinel_t /*end*/) const { return current_ == nullptr; }

    /// Waits for the next record.
    void operator++(int) { ++*this; }

    /// Waits for the next record.
    iterator& operator++() {
      current_ = owner_->next();
      return *this;
    }

  private:
    friend class reader;

    reader* owner_ = nullptr;
    const value_type* current_ = nullptr;
    std::weak_ptr<bool> has_failed_; ///< The owner's, which may end first.
    int exceptions_ = std::uncaught_exceptions();
  };

  /// Becomes the receiver of `source`, which should have no other.
  explicit reader(weir::consumer<Key, Value> source) : reader{nullptr, std::move(source)} {}

  /// A move invalidates the iterators, and the record in hand.
  reader(reader&&) noexcept = default;
  reader& operator=(reader&&) = delete;

  /// Stops the consumer, and waits for that.
  ~reader() {
    if (source_.actor())
      finish(0, default_timeout);
  }

  /// Waits for a record, which is valid until the next call. Null if the consumer has ended.
  const record<Key, Value>* next() { return next_by(std::chrono::steady_clock::time_point::max()); }

  /// Waits at most `timeout` for a record. Null at the timeout too; `has_ended` tells that from the end.
  const record<Key, Value>* next(std::chrono::milliseconds timeout) {
    return next_by(std::chrono::steady_clock::now() +
                   std::min<std::chrono::milliseconds>(timeout, std::chrono::years{10}));
  }

  /// Waits for the next record, for a range-based `for`. If an exception has left the last loop, its record comes
  /// first.
  iterator begin() {
    iterator first;
    first.owner_ = this;
    first.has_failed_ = has_failed_;
    if (!std::exchange(*has_failed_, false) || position_ == batch_.end() || batch_.is_stale())
      return ++first;
    first.current_ = &*position_;
    return first;
  }

  /// The end of the records, which comes when the consumer has ended. `close` says whether that was an error.
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  /// Whether the consumer has ended, so that no record will come.
  [[nodiscard]] bool has_ended() const { return inbox_.has_ended(); }

  /// Counts the record in hand as done, stops the consumer, and returns its outcome.
  [[nodiscard]] expected<void> close(std::chrono::milliseconds timeout = default_timeout) {
    finish(*has_failed_ ? 0 : 1, timeout);
    return source_.wait();
  }

  /// The consumer, for `pause`, `seek`, `status` and the like, and for `request_stop` from another thread.
  [[nodiscard]] const consumer_base& consumer() const { return source_; }

private:
  template <class K, class V, class... Codecs>
  friend expected<reader<K, V>> detail::open_with_own_system(const consumer_options&, Codecs...);

  reader(std::shared_ptr<caf::actor_system> own_system, weir::consumer<Key, Value> source)
      : own_system_{std::move(own_system)}, source_{std::move(source)}, inbox_{source_.actor()} {
    source_.attach({inbox_.handle()}, detail::as_packed);
  }

  const record<Key, Value>* next_by(std::chrono::steady_clock::time_point deadline) {
    *has_failed_ = false;
    if (position_ != batch_.end())
      ++position_;
    while (position_ == batch_.end() || batch_.is_stale()) {
      position_ = {};
      batch_ = {};
      auto packed = inbox_.next(deadline);
      if (!packed)
        return nullptr;
      batch_ = {std::move(*packed), source_.overrides_};
      if (!batch_.is_stale())
        position_ = batch_.begin();
    }
    return &*position_;
  }

  /// `in_hand` is how many of the records in hand count as done.
  void finish(std::int64_t in_hand, std::chrono::milliseconds timeout) {
    if (position_ != batch_.end())
      batch_.retry_from(position_->offset + in_hand);
    position_ = {};
    source_.request_stop(timeout);
    inbox_.refuse_rest();
  }

  std::shared_ptr<caf::actor_system> own_system_; ///< Null if the application has one. It must end last.
  weir::consumer<Key, Value> source_;
  detail::inbox inbox_;
  batch<Key, Value> batch_;
  typename batch<Key, Value>::iterator position_;
  std::shared_ptr<bool> has_failed_ = std::make_shared<bool>(); ///< An exception has left a loop at the record in hand.
};

/// Connects as `spawn_consumer` does, and gives a reader that has an actor system of its own.
template <class Key, class Value>
expected<reader<Key, Value>> open_reader(const consumer_options& options) {
  return detail::open_with_own_system<Key, Value>(options);
}

/// The same, with decoders in place of the types' codecs.
template <class Key, class Value>
expected<reader<Key, Value>> open_reader(const consumer_options& options, codecs<Key, Value> overrides) {
  return detail::open_with_own_system<Key, Value>(options, std::move(overrides));
}

} // namespace weir
