// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer.hpp>
#include <weir/actors/detail/inbox.hpp>

namespace weir {

/// A blocking iterator over a consumer's records, for code that is no actor. One thread at a time may use it.
///
/// A record is done when the next one is asked for, or on `close`. So the record in hand when an exception or a
/// `break` destroys the reader is delivered again. So is the one at which an exception has left a loop over the reader,
/// even if `close` follows.
template <class Key, class Value>
class reader {
public:
  class iterator {
  public:
    using value_type = record<Key, Value>;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(const iterator&) = default;
    iterator& operator=(const iterator&) = default;

    ~iterator() {
      if (const auto failed = has_failed_.lock(); failed && std::uncaught_exceptions() > exceptions_)
        *failed = true;
    }

    const value_type& operator*() const { return *current_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return current_ == nullptr; }
    void operator++(int) { ++*this; }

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
  explicit reader(weir::consumer<Key, Value> source) : source_{std::move(source)}, inbox_{source_.actor()} {
    source_.attach({inbox_.handle()}, detail::as_packed);
  }

  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;

  /// Stops the consumer, and waits for that.
  ~reader() { finish(0, default_timeout); }

  /// Waits for a record, which is valid until the next call. Null if the consumer has ended.
  const record<Key, Value>* next() { return next_by(std::chrono::steady_clock::time_point::max()); }

  /// Null at the timeout too; `has_ended` tells the two apart.
  const record<Key, Value>* next(std::chrono::milliseconds timeout) {
    return next_by(std::chrono::steady_clock::now() +
                   std::min<std::chrono::milliseconds>(timeout, std::chrono::years{10}));
  }

  iterator begin() {
    iterator first;
    first.owner_ = this;
    first.has_failed_ = has_failed_;
    return ++first;
  }

  [[nodiscard]] std::default_sentinel_t end() const { return {}; }
  [[nodiscard]] bool has_ended() const { return inbox_.has_ended(); }

  /// Counts the record in hand as done, stops the consumer, and returns its outcome.
  [[nodiscard]] expected<void> close(std::chrono::milliseconds timeout = default_timeout) {
    finish(*has_failed_ ? 0 : 1, timeout);
    return source_.wait();
  }

  /// For `status`, and for `request_stop` from another thread.
  [[nodiscard]] const consumer_base& consumer() const { return source_; }

private:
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

  weir::consumer<Key, Value> source_;
  detail::inbox inbox_;
  batch<Key, Value> batch_;
  typename batch<Key, Value>::iterator position_;
  std::shared_ptr<bool> has_failed_ = std::make_shared<bool>(); ///< An exception has left a loop at the record in hand.
};

} // namespace weir
