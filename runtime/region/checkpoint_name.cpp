// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/checkpoint_name.hpp>

#include <weir/protocol/detail/topology.hpp>

#include <spdlog/fmt/fmt.h>

#include <charconv>

namespace weir::detail {

namespace {

constexpr std::string_view clock_label = ";clock=";

std::string checkpoint_label(std::string_view region) {
  return fmt::format(";region={:08x};checkpoint=", stable_hash(region));
}

} // namespace

std::string with_checkpoint(const std::string& metadata, std::string_view region, checkpoint_name name) {
  return fmt::format("{}{}{}.{}", metadata, checkpoint_label(region), static_cast<std::uint64_t>(name.owner),
                     static_cast<std::uint64_t>(name.number));
}

std::optional<checkpoint_name> named_checkpoint(std::string_view metadata, std::string_view region) {
  const auto label = checkpoint_label(region);
  const auto at = metadata.find(label);
  if (at == std::string_view::npos)
    return std::nullopt;
  const auto* const end = metadata.data() + metadata.size();
  std::uint64_t owner = 0;
  std::uint64_t number = 0;
  const auto* const dot = std::from_chars(metadata.data() + at + label.size(), end, owner).ptr;
  if (dot == end || std::from_chars(dot + 1, end, number).ec != std::errc{})
    return std::nullopt;
  return checkpoint_name{owner_number{owner}, checkpoint_number{number}};
}

bool is_region_commit(std::string_view metadata) {
  return metadata.starts_with("weir") && metadata.find(";region=") != std::string_view::npos;
}

std::string clock_field(const std::string& clock) {
  return clock.empty() ? "" : std::string{clock_label} + clock;
}

std::string named_clock(std::string_view metadata) {
  const auto at = metadata.find(clock_label);
  const auto rest = at == std::string_view::npos ? "" : metadata.substr(at + clock_label.size());
  return std::string{rest.substr(0, rest.find(';'))};
}

} // namespace weir::detail
