// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

#include <endian.h>

#include <chrono>
#include <cstring>
#include <tuple>

/// Nexmark's auction site. peers/jvm/Nexmark.java has the same types.
namespace weir::bench::nexmark {

inline constexpr std::chrono::milliseconds max_delay{4000};
inline constexpr std::chrono::milliseconds window_size{10'000}; ///< Also the gap between sessions.
inline constexpr std::chrono::milliseconds window_hop{2000};

struct person {
  std::int64_t id = 0;
  std::int64_t time = 0;
  std::string name{}, email{}, card{}, city{}, state{}, extra{};

  static auto fields(auto& x) { return std::tie(x.id, x.time, x.name, x.email, x.card, x.city, x.state, x.extra); }
  [[nodiscard]] bool is_wanted() const { return state == "OR" || state == "ID" || state == "CA"; }
};

struct auction {
  std::int64_t id = 0;
  std::int64_t time = 0;
  std::int64_t seller = 0;
  std::int64_t category = 0;
  std::int64_t initial_bid = 0;
  std::int64_t reserve = 0;
  std::int64_t expires = 0;
  std::string item{}, description{}, extra{};

  static auto fields(auto& x) {
    return std::tie(x.id, x.time, x.seller, x.category, x.initial_bid, x.reserve, x.expires, x.item, x.description,
                    x.extra);
  }
  [[nodiscard]] bool is_wanted() const { return category == 10; }
};

struct bid {
  std::int64_t auction = 0;
  std::int64_t time = 0;
  std::int64_t bidder = 0;
  std::int64_t price = 0;
  std::string extra{};

  static auto fields(auto& x) { return std::tie(x.auction, x.time, x.bidder, x.price, x.extra); }
};

/// What may lead a window: an auction with its count of bids in q5, and a bid with its price in q7.
struct candidate {
  std::int64_t score = 0;
  std::int64_t auction = 0;
  std::int64_t bidder = 0;

  static auto fields(auto& x) { return std::tie(x.score, x.auction, x.bidder); }
  friend auto operator<=>(const candidate&, const candidate&) = default;
};

/// A type whose binary form is its `fields` in order. A number has 8 bytes, and a text follows its size in 2. Both are
/// big-endian, so that Java's `ByteBuffer` reads them as they are.
template <class T>
concept has_fields = requires(T& x) { T::fields(x); };

inline void put(std::string& out, std::int64_t number) {
  std::ignore = codec<std::int64_t>::encode(number, out);
}

inline void put(std::string& out, const std::string& text) {
  out += static_cast<char>(text.size() >> 8U);
  out += static_cast<char>(text.size());
  out += text;
}

template <has_fields T>
void put(std::string& out, const T& whole) {
  std::apply([&](const auto&... field) { (put(out, field), ...); }, T::fields(whole));
}

std::string encoded(const auto&... parts) {
  std::string out;
  (put(out, parts), ...);
  return out;
}

/// Takes a field from the front of `in`. Returns false if that is too short.
inline bool take(std::string_view& in, std::int64_t& number) {
  if (in.size() < 8)
    return false;
  std::uint64_t raw = 0;
  std::memcpy(&raw, in.data(), 8);
  number = static_cast<std::int64_t>(be64toh(raw));
  in.remove_prefix(8);
  return true;
}

inline bool take(std::string_view& in, std::string& text) {
  if (in.size() < 2)
    return false;
  const auto size = std::size_t{static_cast<unsigned char>(in[0])} << 8U | static_cast<unsigned char>(in[1]);
  if (in.size() < 2 + size)
    return false;
  text.assign(in.substr(2, size));
  in.remove_prefix(2 + size);
  return true;
}

template <has_fields T>
bool take(std::string_view& in, T& whole) {
  return std::apply([&](auto&... field) { return (take(in, field) && ...); }, T::fields(whole));
}

} // namespace weir::bench::nexmark
