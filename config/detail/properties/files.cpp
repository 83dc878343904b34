// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/files.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

namespace weir::detail::loading {

expected<std::string> read_file(const std::string& path, std::size_t limit) {
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  std::array<char, 16'384> block{};
  while (file && bytes.size() <= limit) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (bytes.size() > limit)
    return fail(errc::invalid_option, fmt::format("it is larger than {} MiB", limit / mebibyte));
  if (!file.eof())
    return fail(errc::invalid_option, std::generic_category().message(errno));
  return bytes;
}

expected<std::string> read_regular_file(const std::string& path, std::size_t limit) {
  if (std::error_code ignored; std::filesystem::is_other(path, ignored))
    return fail(errc::invalid_option, "it is not a regular file");
  return read_file(path, limit);
}

} // namespace weir::detail::loading
