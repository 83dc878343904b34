// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"
#include "support/record_batches.hpp"

#include <weir/runtime/direct/records/batch_reader.hpp>
#include <weir/runtime/direct/records/batch_scan.hpp>

namespace weir::test {

/// Scans and reads one partition's fetched bytes, as the direct fetcher does.
struct batch_reading {
  struct options {
    std::int64_t from = 0;
    std::vector<detail::direct::aborted_transaction> aborted{};
    bool follows_batch = false;
    std::size_t max_unpacked = 1'000'000;
  };

  explicit batch_reading(std::string_view bytes) : batch_reading{bytes, options{}} {}

  batch_reading(std::string_view bytes, const options& wanted) : position{wanted.from} {
    using namespace detail::direct;
    const std::vector<char> exact{bytes.begin(), bytes.end()}; // So that AddressSanitizer sees a read past the end.
    const auto scan = scan_batches({exact.data(), exact.size()}, position, wanted.follows_batch);
    fetched_batches batches{scan.batches, aborted_filter{wanted.aborted}};
    batch_reader reader{wanted.max_unpacked};
    block_builder builder{SIZE_MAX, SIZE_MAX};
    stop = scan.stop;
    epochs = scan.epochs;
    while (!batches.rest.empty()) {
      if (const auto is_done = reader.read(batches, position, builder); !is_done) {
        stop = {detail::kafka::fetch_outcome::unreadable, position, is_done.error().message};
        break;
      }
    }
    block = builder.finish();
  }

  [[nodiscard]] std::vector<record<std::string, std::string>> records() const {
    std::vector<record<std::string, std::string>> all;
    for (auto rest = block.bytes(); !rest.empty();)
      all.push_back(detail::to_message(detail::record_block::read(rest), "", 0));
    return all;
  }

  /// Whether these offsets were delivered, the position is `next`, and nothing stopped the reading.
  [[nodiscard]] judgement gives(const offsets& wanted, std::int64_t next) const {
    return judge(!stop && has(wanted, next), describe());
  }

  /// The same, but then the reading stopped with this outcome, and a problem that contains `part`.
  [[nodiscard]] judgement stops_after(const offsets& wanted, std::int64_t next, detail::kafka::fetch_outcome outcome,
                                      std::string_view part = {}) const {
    const bool is_named = stop && stop->outcome == outcome && stop->problem.find(part) != std::string::npos;
    return judge(is_named && has(wanted, next), describe());
  }

  [[nodiscard]] bool has(const offsets& wanted, std::int64_t next) const {
    const auto offset_of = [](const auto& found) { return found.offset.value; };
    return position.value == next && std::ranges::equal(records(), wanted, {}, offset_of);
  }

  [[nodiscard]] std::string describe() const {
    std::string text = "offsets";
    for (const auto& found : records())
      text += ' ' + std::to_string(found.offset.value);
    text += ", position " + std::to_string(position.value);
    return stop ? text + ", outcome " + std::to_string(static_cast<int>(stop->outcome)) + ": " + stop->problem : text;
  }

  offset position;
  detail::record_block block;
  std::vector<std::pair<std::int32_t, offset>> epochs;
  std::optional<detail::direct::batch_scan::fault> stop;
};

} // namespace weir::test
