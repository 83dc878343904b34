// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/output.hpp>

#include <cxxabi.h>

#include <cstdlib>

namespace weir::detail {

std::string demangle(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name{abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                         std::free};
  return name ? name.get() : type.name();
}

} // namespace weir::detail
