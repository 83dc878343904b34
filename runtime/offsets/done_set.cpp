// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/done_set.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace weir::detail {

namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::size_t time_bits = 48;
constexpr std::size_t fingerprint_bits = 32;
constexpr std::int64_t max_offset = std::numeric_limits<std::int64_t>::max();

std::uint64_t fnv(std::string_view bytes, std::uint64_t hash = 14'695'981'039'346'656'037U) {
  for (const auto next : bytes)
    hash = (hash ^ static_cast<unsigned char>(next)) * 1'099'511'628'211U;
  return hash;
}

class bit_writer {
public:
  void put(std::uint64_t value, std::size_t bits) {
    while (bits-- > 0) {
      if (used_++ % bits_per_letter == 0)
        values_.push_back(0);
      values_.back() |= (value >> bits & 1U) << (bits_per_letter - 1 - (used_ - 1) % bits_per_letter);
    }
  }

  /// Elias's gamma code: as many zeros as the number has bits after its first, and then the number.
  void put_number(std::int64_t number) {
    put(0, gamma_bits(number) / 2);
    put(static_cast<std::uint64_t>(number), gamma_bits(number) / 2 + 1);
  }

  [[nodiscard]] std::string text() const {
    std::string written;
    for (const auto next : values_)
      written += alphabet[next];
    return written;
  }

private:
  std::vector<std::size_t> values_;
  std::size_t used_ = 0;
};

/// Once a read has failed, all later ones give 0.
class bit_reader {
public:
  explicit bit_reader(std::string_view text) : text_{text} {}

  std::uint64_t take(std::size_t bits) {
    std::uint64_t value = 0;
    for (; bits > 0 && is_sound_; --bits, ++used_) {
      const auto index = used_ / bits_per_letter;
      const auto letter = index < text_.size() ? alphabet.find(text_[index]) : std::string_view::npos;
      is_sound_ = letter != std::string_view::npos;
      value = value << 1U | (letter >> (bits_per_letter - 1 - used_ % bits_per_letter) & 1U);
    }
    return is_sound_ ? value : 0;
  }

  std::int64_t take_number() {
    constexpr std::size_t max_zeros = 62;
    std::size_t zeros = 0;
    while (is_sound_ && take(1) == 0)
      is_sound_ = is_sound_ && ++zeros <= max_zeros;
    const auto rest = take(zeros);
    return is_sound_ ? static_cast<std::int64_t>(std::uint64_t{1} << zeros | rest) : 0;
  }

  /// Reads a number, less `bias`, as a distance from an offset.
  offset take_offset(offset from, std::int64_t bias) {
    const auto distance = take_number() - bias;
    is_sound_ = is_sound_ && distance < max_offset - from.value;
    return is_sound_ ? from + distance : from;
  }

  [[nodiscard]] bool is_sound() const { return is_sound_; }

private:
  std::string_view text_;
  std::size_t used_ = 0;
  bool is_sound_ = true;
};

} // namespace

key_hash hash_key(std::string_view key) {
  return key_hash{fnv(key)};
}

std::uint32_t fingerprint(const raw_record& record) {
  constexpr std::size_t max_bytes = 1024;
  const auto hash = fnv(record.value.value_or("").substr(0, max_bytes),
                        fnv(record.key.value_or("").substr(0, max_bytes), fnv(std::to_string(record.timestamp))));
  return static_cast<std::uint32_t>(hash ^ hash >> fingerprint_bits);
}

void done_set::clip(offset from, offset to) {
  ranges.erase({0}, from);
  ranges.erase(std::max(from, to), {max_offset});
  for (auto& [key, first] : keys)
    first = std::max(first, from);
  std::erase_if(keys, [end = ranges.limit()](const auto& entry) { return entry.second >= end; });
}

std::string encode_done_set(const done_set& done, offset commit) {
  bit_writer out;
  out.put(static_cast<std::uint64_t>(std::clamp<std::int64_t>(done.newest, 0, (std::int64_t{1} << time_bits) - 1)),
          time_bits);
  out.put(done.first_record ? 1 : 0, 1);
  if (done.first_record)
    out.put(*done.first_record, fingerprint_bits);
  out.put_number(static_cast<std::int64_t>(done.ranges.size()) + 1);
  auto reached = commit;
  for (std::int64_t bias = 1; const auto& [from, to] : done.ranges) { // Only the first may have no gap before it.
    out.put_number(from - reached + std::exchange(bias, 0));
    out.put_number(to - from);
    reached = to;
  }
  out.put_number(std::ssize(done.keys) + 1);
  for (const auto& [key, from] : done.keys) {
    out.put(static_cast<std::uint64_t>(key), key_hash_bits);
    out.put_number(from - commit + 1);
  }
  return out.text();
}

std::optional<done_set> decode_done_set(std::string_view text, offset commit) {
  if (commit < offset{0})
    return std::nullopt;
  bit_reader in{text};
  done_set done;
  done.newest = static_cast<std::int64_t>(in.take(time_bits));
  if (in.take(1) == 1)
    done.first_record = static_cast<std::uint32_t>(in.take(fingerprint_bits));
  for (auto count = in.take_number() - 1; count > 0 && in.is_sound(); --count) {
    const auto from = done.empty() ? in.take_offset(commit, 1) : in.take_offset(done.ranges.limit(), 0);
    done.ranges.add(from, in.take_offset(from, 0));
  }
  for (auto count = in.take_number() - 1; count > 0 && in.is_sound(); --count) {
    const key_hash key{in.take(key_hash_bits)};
    done.keys[key] = in.take_offset(commit, 1);
  }
  // Encoding it again shows what the reading does not: a repeated key, or anything after the end.
  return in.is_sound() && encode_done_set(done, commit) == text ? std::optional{std::move(done)} : std::nullopt;
}

} // namespace weir::detail
