// SPDX-License-Identifier: Apache-2.0
#include "properties_file.hpp"

#include <weir/config/detail/properties/files.hpp>
#include <weir/runtime/base/memory_file.hpp>

#include <filesystem>
#include <list>
#include <system_error>

namespace weir::cli {

expected<void> keep_properties_file(std::string& path) {
  if (std::error_code absent; !std::filesystem::is_other(path, absent))
    return {};
  auto copy = detail::loading::read_file(path, detail::loading::max_text_size).and_then(detail::memory_file::make);
  if (!copy)
    return fail(errc::invalid_option, "cannot read the properties file " + path + ": " + copy.error().message);
  static auto& copies = *new std::list<detail::memory_file>;
  path = copies.emplace_back(std::move(*copy)).path();
  return {};
}

} // namespace weir::cli
