// SPDX-License-Identifier: Apache-2.0
#include "properties_file.hpp"

#include <weir/config/detail/properties/files.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace weir::cli {

expected<void> keep_properties_file(std::string& path) {
  if (std::error_code absent; !std::filesystem::is_other(path, absent))
    return {};
  const auto refuse = [&path](const std::string& reason) {
    return fail(errc::invalid_option, "cannot read the properties file " + path + ": " + reason);
  };
  const auto text = detail::loading::read_file(path, detail::loading::max_text_size);
  if (!text)
    return refuse(text.error().message);
  const int copy = memfd_create("properties", MFD_CLOEXEC);
  if (copy < 0 || write(copy, text->data(), text->size()) != std::ssize(*text))
    return refuse(std::generic_category().message(errno));
  path = "/proc/self/fd/" + std::to_string(copy);
  return {};
}

} // namespace weir::cli
