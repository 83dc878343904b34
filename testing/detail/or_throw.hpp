// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <stdexcept>

namespace weir::detail {

/// A rig's calls throw, so that they suit any test framework.
template <class T>
T or_throw(expected<T> result) {
  if (!result)
    throw std::runtime_error{"weir::testing: " + result.error().message};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

} // namespace weir::detail
