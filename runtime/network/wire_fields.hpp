// SPDX-License-Identifier: Apache-2.0
#pragma once

/// How `to_bytes` writes what pools and regions send between nodes.
#include <weir/protocol/detail/inspect.hpp>
#include <weir/protocol/state_bytes.hpp>

/// Defines how `to_bytes` writes a type's fields. Use it in the type's namespace, because only argument-dependent
/// lookup finds the function.
#define WEIR_WIRE_FIELDS(type, ...)                                                                                    \
  template <bool Loads>                                                                                                \
  auto inspect(state_inspector<Loads>& f, type& x) { /* NOLINT(bugprone-macro-parentheses) */                          \
    return f(__VA_ARGS__);                                                                                             \
  }

namespace weir::detail {

WEIR_WIRE_FIELDS(record_failure, x.at.value, x.cause, x.reason, x.attempts, x.wait)

template <class T>
T parsed_or_throw(expected<T> parsed) {
  if (!parsed)
    throw bad_bytes{parsed.error().message};
  return std::move(*parsed);
}

/// Writes and reads a batch in its wire form, without the copies that CAF's inspectors need.
template <bool Loads>
auto inspect(state_inspector<Loads>& f, packed_batch& x) {
  if constexpr (Loads)
    x = parsed_or_throw(from_wire(f.take_text()));
  else
    f.put_text({wire_head(x), x.records->bytes()});
  return f();
}

template <bool Loads>
auto inspect(state_inspector<Loads>& f, record_block& x) {
  if constexpr (Loads)
    x = parsed_or_throw(record_block::parse(f.take_text(), true));
  else
    f.put_text({x.bytes()});
  return f();
}

template <class T>
std::string pack_for_node(const T& value, std::size_t expected_size = 0) {
  std::string bytes;
  bytes.reserve(expected_size);
  append_bytes(bytes, value);
  return bytes;
}

} // namespace weir::detail
