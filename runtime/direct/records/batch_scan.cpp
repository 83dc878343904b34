// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/batch_scan.hpp>

#include <weir/runtime/direct/records/batch_header.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::direct {

namespace {

using kafka::fetch_outcome;

/// Looks at a batch of which at least the length is there.
std::optional<batch_scan::fault> find_fault(std::string_view rest, offset at) {
  constexpr std::int32_t min_length_of_any_format = 14;
  const batch_header batch{rest.data()};
  const auto damage = [at](std::string problem) {
    return batch_scan::fault{fetch_outcome::unreadable, at, std::move(problem)};
  };
  const auto magic = rest.size() > batch_header::magic_at ? std::optional{batch.magic()} : std::nullopt;
  constexpr auto min_length = static_cast<std::int32_t>(batch_header::size - batch_header::length_end);
  if (batch.length() < (magic == 2 ? min_length : min_length_of_any_format))
    return damage(fmt::format("a record batch claims a length of {}", batch.length()));
  if (magic && *magic < 2)
    return batch_scan::fault{fetch_outcome::unsupported, at, fmt::format("has records in the old format {}", *magic)};
  if (magic > 2)
    return damage(fmt::format("a record batch has the unknown format {}", *magic));
  if (rest.size() >= batch_header::size && (batch.base() < offset{0} || batch.last_offset_delta() < 0 ||
                                            batch.base().value >= INT64_MAX - 1 - batch.last_offset_delta()))
    return damage("the offsets of a record batch are negative or too large");
  return std::nullopt;
}

} // namespace

batch_scan scan_batches(std::string_view bytes, offset position, bool follows_batch) {
  batch_scan scan{bytes.substr(0, 0), position};
  auto before_last_gap = scan;
  bool has_gap = false;
  auto previous_end = no_offset;
  for (auto rest = bytes; rest.size() >= batch_header::length_end;) {
    if ((scan.stop = find_fault(rest, scan.next)))
      break;
    const batch_header batch{rest.data()};
    const bool is_whole = batch.whole().size() <= rest.size();
    const bool crosses_position = follows_batch && is_whole && batch.base() < position && batch.next() > position;
    if (crosses_position || (rest.size() > batch_header::magic_at && batch.base() < previous_end)) {
      // No checksum covers a base offset. A batch whose offset has been raised follows a gap, so that is in doubt too.
      if (has_gap)
        std::tie(scan.batches, scan.next) = std::pair{before_last_gap.batches, before_last_gap.next};
      scan.stop = {fetch_outcome::out_of_order, batch.base(), {}};
      break;
    }
    if (!is_whole)
      break;
    if (batch.base() > scan.next) {
      std::tie(before_last_gap.batches, before_last_gap.next) = std::pair{scan.batches, scan.next};
      has_gap = true;
    }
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
