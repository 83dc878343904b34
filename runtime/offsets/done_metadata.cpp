// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/done_metadata.hpp>

#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <algorithm>

namespace weir::detail {

namespace {

constexpr std::string_view first_version = "weir1;";
constexpr std::string_view second_version = "weir2;";
constexpr std::string_view done_field = ";done=";
constexpr std::string_view check_field = ";crc=";
constexpr std::string_view padding_field = ";pad=";
constexpr std::size_t check_digits = 8;

std::string_view before(std::string_view text, std::string_view field) {
  return text.substr(0, text.find(field));
}

std::string with_check(std::string_view metadata, offset position, const commit_owner& owner) {
  const auto covered = fmt::format("{}\n{}\n{}\n{}", owner.group, to_string(owner.source), position.value, metadata);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast)
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(covered.data()), covered.size());
  return fmt::format("{}{}{:0{}x}", metadata, check_field, sum, check_digits);
}

} // namespace

bool has_done_set(std::string_view metadata) {
  return metadata.starts_with(second_version);
}

std::string without_done_set(std::string_view metadata) {
  std::string marker{before(before(metadata, done_field), padding_field)};
  return marker.starts_with(second_version) ? marker.replace(0, second_version.size(), first_version) : marker;
}

std::size_t done_set_room(std::string_view metadata, std::size_t max_bytes) {
  const auto used = without_done_set(metadata).size() + done_field.size() + check_field.size() + check_digits;
  const auto bits = (max_bytes - std::min(used, max_bytes)) * bits_per_letter;
  return bits - std::min(done_set_head_bits, bits);
}

stored_commit with_done_set(stored_commit commit, const commit_owner& owner, done_set done, std::size_t max_bytes) {
  commit.metadata = without_done_set(commit.metadata);
  while (!done.empty() && commit.metadata.starts_with(first_version)) {
    auto metadata = with_check(fmt::format("{}{}{}{}", second_version, commit.metadata.substr(first_version.size()),
                                           done_field, encode_done_set(done, commit.position)),
                               commit.position, owner);
    if (metadata.size() <= max_bytes)
      return {commit.position, std::move(metadata)};
    done.clip(commit.position,
              std::next(done.ranges.begin(), static_cast<std::ptrdiff_t>(done.ranges.size() * 7 / 8))->first);
  }
  return commit;
}

expected<done_set> read_done_set(const stored_commit& commit, const commit_owner& owner) {
  if (!has_done_set(commit.metadata))
    return done_set{};
  const auto body = before(commit.metadata, check_field);
  const auto start = body.find(done_field);
  if (start != std::string_view::npos &&
      with_check(body, commit.position, owner) == before(commit.metadata, padding_field))
    if (auto done = decode_done_set(body.substr(start + done_field.size()), commit.position))
      return std::move(*done);
  return fail(errc::unreadable_data, "it is damaged, or was written for another offset, partition or group");
}

std::string with_padding(std::string metadata, std::size_t bytes) {
  if (metadata.size() + padding_field.size() <= bytes)
    metadata.append(padding_field).resize(bytes, '0');
  return metadata;
}

} // namespace weir::detail
