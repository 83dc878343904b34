// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/value_forms.hpp>

#include <charconv>

namespace weir {

/// The key of a window's result.
template <class Key>
struct windowed {
  std::optional<Key> key{}; ///< The key of the window's records.
  timestamp start{};        ///< The window's first time.
  timestamp end{};          ///< The first time after a tumbling or hopping window, or the last of a session.

  /// Compares all members.
  friend bool operator==(const windowed&, const windowed&) = default;
};

/// Lets a windowed key be part of a state.
template <class Inspector, class Key>
auto inspect(Inspector& f, windowed<Key>& x) {
  return f.object(x).fields(f.field("key", x.key), f.field("start", x.start), f.field("end", x.end));
}

/// Writes a windowed key as `KEY START END`: the key's bytes, and the times as decimal milliseconds since 1970. Without
/// a key, it is `START END`.
template <class Key>
struct codec<windowed<Key>> {
  /// Fails with `errc::malformed_record` unless the bytes end in two numbers.
  static expected<void> decode(std::string_view bytes, windowed<Key>& out) {
    bool has_more = true;
    for (auto* time : {&out.end, &out.start}) {
      const auto blank = bytes.rfind(' ');
      const auto digits = bytes.substr(blank + 1);
      std::int64_t number = 0;
      const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number);
      if (!has_more || problem != std::errc{} || end != digits.end())
        return fail(errc::malformed_record, "it does not end in the start and the end of a window");
      *time = timestamp{std::chrono::milliseconds{number}};
      has_more = blank != std::string_view::npos;
      bytes = bytes.substr(0, blank);
    }
    out.key.reset();
    return has_more ? detail::decode_internal(bytes, out.key.emplace()) : expected<void>{};
  }

  /// Fails only if the key's codec does.
  static expected<void> encode(const windowed<Key>& value, std::string& out) {
    return (value.key ? detail::encode_internal(*value.key, out).map([&out] { out += ' '; }) : expected<void>{})
        .map([&] {
          (out += std::to_string(value.start.time_since_epoch().count())) += ' ';
          out += std::to_string(value.end.time_since_epoch().count());
        });
  }
};

} // namespace weir
