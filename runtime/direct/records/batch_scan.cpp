// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/batch_scan.hpp>

#include <weir/runtime/direct/records/batch_header.hpp>

#include <isa-l/crc.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::direct {

namespace {

using kafka::fetch_outcome;

/// Formats 0 and 1 have a plain CRC-32 of all that follows it, just before the number of the format.
bool has_old_checksum(std::string_view message) {
  const auto checked = message.substr(batch_header::magic_at);
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(checked.data()), checked.size()) ==
         load_big_endian<std::uint32_t>(&message[batch_header::length_end]);
}

/// Looks at a batch of which at least the length is there.
std::optional<batch_scan::fault> find_fault(std::string_view rest, offset at) {
  constexpr std::int32_t min_length_of_any_format = 14;
  const batch_header batch{&rest.front()};
  const auto damage = [at](std::string problem) {
    return batch_scan::fault{fetch_outcome::unreadable, at, std::move(problem)};
  };
  const auto magic = rest.size() > batch_header::magic_at ? std::optional{batch.magic()} : std::nullopt;
  constexpr auto min_length = static_cast<std::int32_t>(batch_header::size - batch_header::length_end);
  if (batch.length() < (magic == 2 ? min_length : min_length_of_any_format))
    return damage(fmt::format("a record batch claims a length of {}", batch.length()));
  if (magic && *magic < 2) {
    // One wrong bit makes format 2 look like format 0, which must not pass for a reason to change the fetcher.
    if (batch.whole().size() > rest.size())
      return std::nullopt;
    if (!has_old_checksum(batch.whole()))
      return damage(fmt::format("a record batch claims the old format {}, and fails that format's checksum", *magic));
    return batch_scan::fault{fetch_outcome::unsupported, at, fmt::format("has records in the old format {}", *magic)};
  }
  if (magic && *magic > 2)
    return damage(fmt::format("a record batch has the unknown format {}", *magic));
  if (rest.size() >= batch_header::size && (batch.base() < offset{0} || batch.last_offset_delta() < 0 ||
                                            batch.base().value >= INT64_MAX - 1 - batch.last_offset_delta()))
    return damage("the offsets of a record batch are negative or too large");
  return std::nullopt;
}

/// Whether the batches have no boundary at `position`, as when the base offset of the one there has been lowered.
/// Either this batch reaches across it, or the one before lies wholly below it and this one leaves a gap.
bool misses_position(const batch_header& batch, offset previous_end, offset position) {
  if (batch.base() > position)
    return previous_end != no_offset && previous_end < position;
  return batch.base() < position && batch.next() > position;
}

/// How far a scan has come.
struct scan_extent {
  std::size_t bytes;
  offset next;
  std::size_t epochs;
};

} // namespace

batch_scan scan_batches(std::string_view bytes, offset position, bool follows_batch) {
  batch_scan scan{bytes.substr(0, 0), position};
  std::optional<scan_extent> before_last_gap;
  auto previous_end = no_offset;
  for (auto rest = bytes; rest.size() >= batch_header::length_end;) {
    scan.stop = find_fault(rest, scan.next);
    if (scan.stop)
      break;
    const batch_header batch{&rest.front()};
    const bool is_whole = batch.whole().size() <= rest.size();
    const bool goes_back = rest.size() > batch_header::magic_at && batch.base() < previous_end;
    if (goes_back || (follows_batch && is_whole && misses_position(batch, previous_end, position))) {
      // No checksum covers a base offset. A batch whose offset has been raised follows a gap, so that is in doubt too.
      if (before_last_gap) {
        scan.batches = bytes.substr(0, before_last_gap->bytes);
        scan.next = before_last_gap->next;
        scan.epochs.resize(before_last_gap->epochs);
      }
      scan.stop = {fetch_outcome::out_of_order, batch.base(), {}};
      break;
    }
    if (!is_whole)
      break;
    if (batch.base() > scan.next)
      before_last_gap = scan_extent{scan.batches.size(), scan.next, scan.epochs.size()};
    if (scan.epochs.empty() || scan.epochs.back().first != batch.leader_epoch())
      scan.epochs.emplace_back(batch.leader_epoch(), batch.base());
    previous_end = batch.next();
    scan.next = std::max(scan.next, previous_end);
    rest.remove_prefix(batch.whole().size());
    scan.batches = bytes.substr(0, bytes.size() - rest.size());
  }
  return scan;
}

} // namespace weir::detail::direct
