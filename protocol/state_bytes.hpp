// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/state_inspector.hpp>

/// The form in which regions store state. It follows a type's `inspect`, in the style of CAF 0.17 or 1.x, and does not
/// depend on the CAF version, the compiler or type ids. docs/architecture.md describes it.
namespace weir {

namespace detail {

/// Throws `bad_bytes`.
template <class T>
void append_bytes(std::string& out, const T& value) {
  // `inspect` takes its argument as mutable, also to save it.
  state_inspector<false>{out}.apply(const_cast<T&>(value)); // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

} // namespace detail

/// Writes a value in the stored form of state. Fails with `errc::malformed_record` if it cannot be written.
template <class T>
expected<std::string> to_bytes(const T& value) try {
  std::string out;
  detail::append_bytes(out, value);
  return out;
} catch (const detail::bad_bytes& problem) {
  return fail(errc::malformed_record, problem.what());
}

/// Reads what `to_bytes` wrote. Refuses bytes that are too few or too many for a `T`, and numbers that do not fit.
template <class T>
expected<T> from_bytes(std::string_view bytes) try {
  T value{};
  detail::state_inspector<true>{bytes}.apply(value);
  if (!bytes.empty())
    return fail(errc::unreadable_data, "the bytes are more than their type needs");
  return value;
} catch (const detail::bad_bytes& problem) {
  return fail(errc::unreadable_data, problem.what());
}

/// Gives a type with `inspect` a codec of this form: `template <> struct weir::codec<order> :
/// weir::inspect_codec<order> {};`
template <class T, std::size_t MaxBytes = max_codec_bytes>
struct inspect_codec {
  /// Reads a value by `from_bytes`. More bytes than the limit are malformed.
  static expected<void> decode(std::string_view bytes, T& out) {
    return detail::check_codec_size(bytes.size(), MaxBytes)
        .and_then([&] { return from_bytes<T>(bytes); })
        .map([&out](T value) { out = std::move(value); });
  }

  /// Writes a value by `to_bytes`. Fails if that gives more bytes than the limit.
  static expected<void> encode(const T& value, std::string& out) {
    return to_bytes(value).and_then(
        [&out](std::string bytes) { return detail::check_codec_size((out = std::move(bytes)).size(), MaxBytes); });
  }
};

} // namespace weir
