// SPDX-License-Identifier: Apache-2.0
// One partition's fetched bytes, from the scan to the blocks. The first bytes of an input say how to read the rest.
#include "invariant.hpp"

#include <weir/runtime/direct/records/batch_reader.hpp>
#include <weir/runtime/direct/records/batch_scan.hpp>

#include <isa-l/crc.h>

using namespace weir;
using namespace weir::detail;
using namespace weir::detail::direct;
using weir::fuzz::require;

namespace {

constexpr std::size_t max_unpacked = 100'000;

struct reading_plan {
  std::uint8_t flags;
  std::uint8_t position;
  std::uint8_t max_records;
  std::uint8_t max_bytes;
  std::uint8_t aborted_producer;
  std::uint8_t aborted_from;

  [[nodiscard]] bool keeps_checksums() const { return (flags & 7U) == 7; }
  [[nodiscard]] bool is_one_batch() const { return (flags & 8U) != 0; }
  [[nodiscard]] bool follows_batch() const { return (flags & 16U) != 0; }
  [[nodiscard]] bool reopens() const { return (flags & 32U) != 0; }
};

struct reading {
  std::string records;
  std::string problem;
};

/// Few mutations would get past the length and the checksum by themselves.
void repair(std::vector<unsigned char>& bytes, const reading_plan& plan) {
  if (plan.is_one_batch() && bytes.size() >= 12)
    boost::endian::store_big_u32(&bytes[8], static_cast<std::uint32_t>(bytes.size() - 12));
  for (std::span rest{bytes}; !plan.keeps_checksums() && rest.size() > 21;) {
    const auto size = 12 + std::size_t{boost::endian::load_big_u32(&rest[8])};
    if (size <= 21 || size > rest.size())
      break;
    if (rest[16] == 2)
      boost::endian::store_big_u32(&rest[17], ~crc32_iscsi(&rest[21], static_cast<int>(size - 21), UINT32_MAX));
    rest = rest.subspan(size);
  }
}

void check_block(const record_block& block, offset from, offset to, std::size_t max_records, std::size_t max_bytes) {
  if (block.empty())
    return;
  const auto parsed = record_block::parse(block.bytes());
  require(parsed.has_value(), "a block is well formed, with rising offsets", parsed ? "" : parsed.error().message);
  require(parsed->size() == block.size() && parsed->first() == block.first() && parsed->last() == block.last(),
          "a block describes its records");
  require(block.first() >= from && block.last() < to, "a block lies between the positions before and after it");
  require(block.size() <= max_records && (block.size() == 1 || block.bytes().size() <= max_bytes),
          "a block keeps to its limits");
}

reading read_all(batch_reader& reader, const batch_scan& scan, const reading_plan& plan, std::size_t max_records,
                 std::size_t max_bytes) {
  fetched_batches batches{scan.batches, aborted_filter{{{plan.aborted_producer, {plan.aborted_from}}}}};
  block_builder builder{max_records, max_bytes};
  reading result;
  offset position{plan.position};
  auto given_to = position;
  for (int reopenings = plan.reopens() ? 8 : 0; !batches.rest.empty() && result.problem.empty();) {
    const auto before = position;
    const auto is_done = reader.read(batches, position, builder);
    require(position >= before && position <= scan.next, "the position never falls, nor passes the scan's");
    if (!is_done) {
      result.problem = is_done.error().message;
      require(is_done.error().code == errc::unreadable_data && !result.problem.empty(), "a failure names its cause");
      require(position == before && !reader.is_open(), "a failure skips nothing");
    } else if (*is_done && !batches.rest.empty()) {
      continue;
    }
    const auto block = builder.finish();
    require(is_done != false || !block.empty(), "a full block has a record");
    check_block(block, std::exchange(given_to, position), position, max_records, max_bytes);
    result.records += block.bytes();
    if (reopenings-- > 0)
      reader.close();
  }
  require(!result.problem.empty() || position == scan.next, "the reader ends where the scan does");
  return result;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  reading_plan plan{};
  if (size < sizeof plan)
    return 0;
  std::memcpy(&plan, data, sizeof plan);
  std::vector<unsigned char> bytes{data + sizeof plan, data + size};
  repair(bytes, plan);
  const auto fetched = fuzz::text_of(bytes.data(), bytes.size());
  const auto scan = scan_batches(fetched, {plan.position}, plan.follows_batch());
  require(fetched.starts_with(scan.batches) && scan.next >= offset{plan.position}, "a scan gives a prefix");
  require(scan.epochs.empty() == scan.batches.empty(), "only the batches of a scan have epochs");

  batch_reader reader{max_unpacked};
  const auto whole = read_all(reader, scan, plan, SIZE_MAX, 16 * max_unpacked);
  const auto in_parts = read_all(reader, scan, plan, plan.max_records + 1U, std::size_t{plan.max_bytes} * 4);
  require(in_parts.problem == whole.problem, "a used reader finds the same fault", in_parts.problem);
  // Small blocks may leave before the reader comes to the damage in their batch.
  require(whole.problem.empty() ? in_parts.records == whole.records : in_parts.records.starts_with(whole.records),
          "the size of the blocks does not change the records");
  return 0;
}
