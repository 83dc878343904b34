// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/inspect.hpp>
#include <weir/protocol/state_query.hpp>

/// How CAF serialises queries. They cross as bytes of Weir's own, because CAF 0.17 knows no `std::optional`. Neither
/// keys nor states are printed.
namespace weir {

namespace detail {

std::string pack_query(const state_query& query);
std::string pack_query(const state_reply& reply);
bool unpack_query(std::string_view bytes, state_query& query);
bool unpack_query(std::string_view bytes, state_reply& reply);

template <class Inspector, class Message>
auto inspect_packed_query(Inspector& f, Message& x) {
  return seam::converted(
      f, [&x] { return seam::is_printer<Inspector> ? "?" : pack_query(x); },
      [&x](const std::string& bytes) { return unpack_query(bytes, x); });
}

} // namespace detail

template <class Inspector>
auto inspect(Inspector& f, state_query& x) {
  return detail::inspect_packed_query(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, state_reply& x) {
  return detail::inspect_packed_query(f, x);
}

} // namespace weir
