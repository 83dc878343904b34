// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/local_frame.hpp>
#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/protocol/record_view.hpp>

#include <exception>
#include <iterator>

namespace weir::detail {

/// Decodes one record at a time into the same `record`, so a pass over a batch allocates next to nothing. With
/// `record_view` as the `Record`, it decodes nothing and points at the bytes.
template <class Key, class Value, class Record = record<Key, Value>>
class batch_iterator {
public:
  using value_type = Record;
  using difference_type = std::ptrdiff_t;

  batch_iterator() = default;

  batch_iterator(const packed_batch& packed, const codecs<Key, Value>* overrides) : overrides_{overrides} {
    if (!packed.records)
      return;
    rest_ = packed.records->bytes();
    ack_state_ = packed.ack_state.get();
    progress_ = packed.progress.get();
    is_derived_ = packed.is_derived;
    intercepts_ = ack_state_->rules().interceptors != nullptr && !is_derived_;
    current_.topic = packed.source.topic;
    current_.partition = packed.source.partition;
    ++*this;
  }

  /// Makes an iterator that has no batch, and decodes the records that `decode_alone` is given.
  batch_iterator(const topic_partition& source, ack_state& notes, const codecs<Key, Value>* overrides)
      : ack_state_{&notes}, overrides_{overrides} {
    current_.topic = source.topic;
    current_.partition = source.partition;
  }

  /// Gives null if it has noted a failure. It runs no interceptor.
  value_type* decode_alone(const raw_record& raw) { return decode(raw) ? &current_ : nullptr; }

  /// See `frame_by`. `key` is that of the record that it has just decoded.
  std::string_view key_frame(std::string_view key) {
    if constexpr (has_codec<Key>)
      if (!overrides_ || !overrides_->key)
        return frame_by<codec<Key>>(key, context<true>());
    return {};
  }

  const value_type& operator*() const { return current_; }
  const value_type* operator->() const { return &current_; }
  bool operator==(std::default_sentinel_t /*end*/) const { return ack_state_ == nullptr; }
  void operator++(int) { ++*this; }

  batch_iterator& operator++() {
    while (!rest_.empty()) {
      from_current_ = rest_;
      const auto raw = record_block::read(rest_);
      prefetch();
      if (raw.offset >= ack_state_->limit())
        break;
      if (progress_)
        progress_->advance();
      ++index_;
      if (!ack_state_->is_exhausted(raw.offset) && (intercepts_ ? intercept_first() : decode(raw)))
        return *this;
    }
    rest_ = {};
    ack_state_ = nullptr;
    return *this;
  }

  /// The record's key before this iterator's interceptors. For the key that they make, iterate `after_interceptors`.
  [[nodiscard]] std::optional<std::string_view> raw_key() const {
    const auto key = current_raw().key;
    return is_derived_ ? without_local_frame(key) : key;
  }
  /// The record's index in the batch, which counts the records that were passed over too.
  [[nodiscard]] std::int64_t index() const { return index_; }

private:
  static constexpr bool gives_views = std::is_same_v<Record, record_view>;

  /// What the interceptors have made of a record.
  struct intercepted {
    record<std::string, std::string> message;
    std::string packed_headers{};
  };

  /// Another core has written the batch, and each record's place follows from the one before. So without this, the
  /// loop would wait for memory.
  void prefetch() const {
    constexpr std::size_t distance = 1024;
    constexpr std::size_t cache_line = 64;
    if (rest_.size() > distance + cache_line) {
      __builtin_prefetch(&rest_[distance]);
      __builtin_prefetch(&rest_[distance + cache_line]);
    }
  }

  /// Reading the record again lets the loop keep its own copy in registers.
  [[nodiscard, gnu::always_inline]] raw_record current_raw() const {
    auto bytes = from_current_;
    return record_block::read(bytes);
  }

  [[gnu::noinline]] bool intercept_first() {
    const auto raw = current_raw();
    intercepted result{to_message(raw, current_.topic, current_.partition)};
    if constexpr (gives_views) {
      viewed_ = std::make_shared<intercepted>(std::move(result));
      return intercept_and_decode(raw, *viewed_);
    } else {
      return intercept_and_decode(raw, result);
    }
  }

  bool intercept_and_decode(const raw_record& raw, intercepted& result) {
    auto& message = result.message;
    bool is_kept = false;
    current_.offset = raw.offset;
    const auto run_chain = [&] {
      return intercept(*ack_state_->rules().interceptors, message).map([&](bool kept) { is_kept = kept; });
    };
    if (!attempt("an interceptor", "an interceptor", run_chain) || !is_kept)
      return false;
    message.offset = raw.offset;
    return decode(to_raw(message, result.packed_headers));
  }

  [[gnu::always_inline]] bool decode(const raw_record& raw) {
    current_.offset = raw.offset;
    if (!raw.headers.empty() && raw.value == "" && !is_derived_ && rejects_claim(raw.headers))
      return false;
    if constexpr (gives_views) {
      current_.key = raw.key;
      current_.value = raw.value;
      current_.headers = header_range{raw.headers};
    } else {
      if (!raw.headers.empty() || !current_.headers.empty())
        unpack_headers(raw.headers, current_.headers);
      if (!decode_part<true>(raw.key, current_.key, overrides_ ? &overrides_->key : nullptr) ||
          !decode_part<false>(raw.value, current_.value, overrides_ ? &overrides_->value : nullptr))
        return false;
    }
    current_.timestamp.reset();
    if (raw.timestamp != -1)
      current_.timestamp.emplace(std::chrono::milliseconds{raw.timestamp});
    return true;
  }

  /// Rejects a record whose empty value stands for a claim-check file, so that no handler takes it for the value.
  [[gnu::noinline]] bool rejects_claim(std::string_view packed) {
    std::vector<header> headers;
    unpack_headers(packed, headers);
    if (!is_unresolved_claim(headers, ack_state_->rules()))
      return false;
    ack_state_->note({current_.offset, failure_cause::rejected,
                      "its value is in a claim-check file; give the consumer the interceptor check_out "
                      "(--claim-dir), or keep_claims (--keep-claims) to pass the reference on"});
    return true;
  }

  template <bool IsKey, class T>
  [[gnu::always_inline]] bool decode_part(const std::optional<std::string_view>& bytes, std::optional<T>& out,
                                          const decoder<T>* custom) {
    if (!bytes) {
      out.reset();
      return true;
    }
    static_assert(std::is_default_constructible_v<T>, "the type of a key or value needs a default constructor");
    if constexpr (std::is_same_v<T, std::string>) // This codec cannot fail, so it needs none of the checks.
      if (out && bytes->size() <= out->capacity() && (custom == nullptr || !*custom))
        return codec<T>::decode(*bytes, *out).has_value();
    if constexpr (std::is_default_constructible_v<T>)
      return attempt(IsKey ? "key" : "value", "a codec",
                     [&, given = *bytes] { return run_codec<IsKey>(given, out ? *out : out.emplace(), custom); });
    else
      return false;
  }

  [[gnu::noinline]] void note_error(const char* name, const error& reason) const {
    constexpr std::chrono::milliseconds short_wait{10};
    if (reason.code == errc::try_later && reason.message.empty()) { // See `codec_hook`.
      ack_state_->note({current_.offset, failure_cause::deferred, {}, 1, short_wait});
      return;
    }
    const auto otherwise = reason.code == errc::record_failed ? failure_cause::rejected : failure_cause::malformed;
    ack_state_->note({current_.offset, is_deferral(reason.code) ? failure_cause::deferred : otherwise,
                      std::string{name} + ": " + reason.message});
  }

  /// Runs a codec or the interceptors, and notes a failure in the `ack_state`. Returns whether the step succeeded.
  bool attempt(const char* name, const char* actor, const auto& step) {
    try {
      const auto result = step();
      if (result)
        return true;
      note_error(name, result.error());
    } catch (const std::exception& thrown) {
      ack_state_->note({current_.offset, failure_cause::failed, std::string{actor} + " threw: " + thrown.what()});
    } catch (...) {
      ack_state_->note(
          {current_.offset, failure_cause::failed, std::string{actor} + " threw something that is no std::exception"});
    }
    return false;
  }

  template <bool IsKey>
  codec_context context() {
    const auto& rules = ack_state_->rules();
    return {current_.topic,     current_.headers,        IsKey, rules.may_block, is_derived_,
            rules.codecs.get(), &std::get<IsKey>(memos_)};
  }

  template <bool IsKey, class T>
  expected<void> run_codec(std::string_view bytes, T& out, const decoder<T>* custom) {
    if (custom && *custom)
      return (*custom)(bytes, out, context<IsKey>());
    if constexpr (has_codec<T>)
      return decode_by<codec<T>>(bytes, out, context<IsKey>());
    else
      return fail(errc::try_later, "its type has no weir::codec");
  }

  std::string_view rest_;
  std::string_view from_current_;
  std::int64_t index_ = -1;
  bool is_derived_ = false;
  bool intercepts_ = false;
  batch_progress* progress_ = nullptr;
  ack_state* ack_state_ = nullptr;
  const codecs<Key, Value>* overrides_ = nullptr;
  std::shared_ptr<intercepted> viewed_; ///< What a view points into, if there are interceptors.
  std::array<codec_memo, 2> memos_{};
  value_type current_;
};

} // namespace weir::detail
