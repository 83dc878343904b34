// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/record_block.hpp>

namespace weir {

/// As the partition of an outgoing record, it leaves the choice to the partitioner.
inline constexpr std::int32_t any_partition = -1;

// GCC 12 crashes on a braced list of records if it has to work this out there.
static_assert(noexcept(std::vector<header>{}));

/// A record to produce.
template <class Key, class Value>
struct outgoing {
  std::optional<Key> key{};                   ///< Empty for a null key.
  std::optional<Value> value{};               ///< Empty for a tombstone.
  std::string topic{};                        ///< If empty, the producer's topic.
  std::int32_t partition = any_partition;     ///< By default, the partitioner chooses.
  std::optional<weir::timestamp> timestamp{}; ///< If empty, the time of sending.
  std::vector<header> headers{};              ///< The headers, in order. A name may repeat.
};

namespace detail {

/// The offset of `bytes` means nothing.
struct addressed_record {
  std::string_view topic;
  std::int32_t partition = any_partition;
  raw_record bytes;
};

/// Takes the first record off `rest`, which is a non-empty tail of some `record_set`'s bytes.
addressed_record take_record(std::string_view& rest);

/// Encodes one record at a time into the same buffers.
class record_encoder {
public:
  /// The result is valid until the next call. `encode(part, out, is_key)` returns an `expected<void>`.
  expected<raw_record> operator()(const auto& key, const auto& value, const std::vector<header>& headers,
                                  const auto& encode) {
    raw_record raw;
    headers_.clear();
    for (const auto& next : headers)
      pack_header(headers_, next.name, next.value);
    raw.headers = headers_;
    return part(key, true, key_, raw.key, encode)
        .and_then([&] { return part(value, false, value_, raw.value, encode); })
        .map([&] { return raw; });
  }

private:
  static expected<void> part(const auto& given, bool is_key, std::string& buffer,
                             std::optional<std::string_view>& bytes, const auto& encode) {
    if (!given)
      return {};
    buffer.clear();
    return encode(*given, buffer, is_key).map([&] { bytes = buffer; });
  }

  std::string key_;
  std::string value_;
  std::string headers_;
};

} // namespace detail

/// Encoded records, as one request to a producer's actor. The reply is a `delivery_report`, or an error.
class record_set {
public:
  /// Makes a set from the result of `bytes()`. Refuses damaged bytes.
  static expected<record_set> parse(std::string bytes);

  /// Encodes by `codec<Key>` and `codec<Value>`. If one fails, so does sending the set, and none of it is sent.
  template <class Key, class Value>
  record_set& add(const outgoing<Key, Value>& next) {
    auto raw = encoder_(next.key, next.value, next.headers, [&next](const auto& part, std::string& out, bool is_key) {
      return detail::encode_part(part, out, {next.topic, next.headers, is_key});
    });
    if (raw && next.timestamp)
      raw->timestamp = next.timestamp->time_since_epoch().count();
    if (raw)
      add({next.topic, next.partition, *raw});
    else if (!problem_)
      problem_ = {raw.error().code, "record " + std::to_string(size_) + " cannot be encoded: " + raw.error().message};
    return *this;
  }

  /// Adds a record that is encoded already. It is for Weir's own use.
  void add(const detail::addressed_record& next);

  /// For Weir's own use: the records are copies, as dead letters are, so a producer gives them no registry's frame.
  void mark_verbatim() { is_verbatim_ = true; }
  /// Whether `mark_verbatim` was called.
  [[nodiscard]] bool is_verbatim() const { return is_verbatim_; }

  /// For Weir's own use: the records are in a format of Weir's, so they are verbatim, and pass no interceptor either.
  void mark_internal() { is_verbatim_ = is_internal_ = true; }
  /// Whether `mark_internal` was called.
  [[nodiscard]] bool is_internal() const { return is_internal_; }

  /// The number of records that were added without an error.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The records in Weir's wire form. The view is valid until the set changes.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// The first error of a codec, if there was one.
  [[nodiscard]] const std::optional<error>& problem() const { return problem_; }

private:
  std::string bytes_;
  std::size_t size_ = 0;
  bool is_verbatim_ = false;
  bool is_internal_ = false;
  std::optional<error> problem_;
  detail::record_encoder encoder_;
};

/// Where Kafka has put a record. One that an interceptor dropped has `any_partition`, and with `acks` 0 none has an
/// offset.
struct delivered {
  std::int32_t partition = any_partition; ///< The record's partition.
  weir::offset offset = no_offset;        ///< The record's offset, or `no_offset`.

  /// Compares all members.
  friend bool operator==(delivered, delivered) = default;
};

/// Kafka has confirmed a whole set. The entries are in the order of its records.
struct delivery_report {
  std::vector<delivered> records; ///< One entry for each record of the set.
};

} // namespace weir
