// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/inspect.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/protocol/region_hooks.hpp>

/// How CAF serialises the messages of producers, and of a region's hooks.
namespace weir {

template <class Inspector>
auto inspect(Inspector& f, record_set& x) {
  // A set that could not be encoded crosses as a damaged one, so that no part of it is sent. No set is printed.
  return detail::seam::converted(
      f, [&x] { return std::string{x.problem() || detail::seam::is_printer<Inspector> ? "?" : x.bytes()}; },
      [&x](const std::string& bytes) {
        return record_set::parse(bytes).map([&x](auto parsed) { x = std::move(parsed); }).has_value();
      });
}

template <class Inspector>
auto inspect(Inspector& f, delivered& x) {
  return detail::seam::fields(f, x, detail::field("partition", x.partition), detail::field("offset", x.offset));
}

template <class Inspector>
auto inspect(Inspector& f, delivery_report& x) {
  return detail::seam::fields(f, x, detail::field("records", x.records));
}

template <class Inspector>
auto inspect(Inspector& f, region_drain& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, region_checkpoint& x) {
  return detail::seam::fields(f, x, detail::field("offsets", x.offsets));
}

template <class Inspector>
auto inspect(Inspector& f, saved_states& x) {
  return detail::seam::secret_fields(f, x, detail::field("states", x.states));
}

template <class Inspector>
auto inspect(Inspector& f, region_reset& x) {
  using detail::field;
  return detail::seam::secret_fields(f, x, field("dropped", x.dropped), field("offsets", x.offsets),
                                     field("states", x.states));
}

} // namespace weir
