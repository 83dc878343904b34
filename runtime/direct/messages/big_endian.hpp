// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <boost/endian/conversion.hpp>

#include <cstring>

namespace weir::detail::direct {

/// Reads a number of Kafka's protocol. The caller has checked that its bytes are there.
template <class Integer>
Integer load_big_endian(const char* at) {
  Integer value{};
  std::memcpy(&value, at, sizeof value);
  return boost::endian::big_to_native(value);
}

} // namespace weir::detail::direct
