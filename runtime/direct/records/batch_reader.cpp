// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/batch_reader.hpp>

#include <isa-l/crc.h>

namespace weir::detail::direct {

namespace {

std::uint32_t crc32c(std::string_view bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L only reads them.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), UINT32_MAX);
}

} // namespace

expected<bool> batch_reader::read(fetched_batches& batches, offset& position, block_builder& into) {
  const batch_header batch{&batches.rest.front()};
  const auto before = into.extent();
  auto outcome = cursor_ ? expected<void>{} : open(batch, batches.aborted, position);
  if (outcome && cursor_)
    outcome = cursor_->decode(into, position);
  if (!outcome) {
    into.cut_to(before);
    close();
    return fail(outcome.error());
  }
  if (cursor_ && !cursor_->is_done()) {
    position = std::max(position, into.extent().last + 1);
    return false;
  }
  close();
  position = std::max(position, batch.next());
  batches.rest.remove_prefix(batch.whole().size());
  return true;
}

void batch_reader::close() {
  cursor_.reset();
  decompressor_.release();
}

/// Sets the cursor, unless the batch has nothing to deliver.
expected<void> batch_reader::open(const batch_header& batch, aborted_filter& aborted, offset position) {
  if (crc32c(batch.checked_bytes()) != batch.checksum())
    return fail(errc::unreadable_data, "a record batch fails its CRC32C checksum");
  const bool is_aborted = aborted.is_aborted(batch.producer(), batch.next());
  if (batch.is_control()) {
    if (!is_aborted || batch.count() == 0)
      return {};
    return is_abort_marker(batch).map([&](bool ends_transaction) {
      if (ends_transaction)
        aborted.note_abort_marker(batch.producer());
    });
  }
  if ((is_aborted && batch.is_transactional()) || batch.next() <= position)
    return {};
  // Compaction leaves batches without records, whose codec may have nothing to unpack.
  if (batch.count() == 0 && (batch.codec() != 0 || batch.records().empty()))
    return {};
  return decompressor_.unpack(batch.codec(), batch.records()).map([&](std::string_view records) {
    cursor_.emplace(batch, records);
    is_large_ = batch.records().size() > large_size;
    is_compressed_ = batch.codec() != 0;
  });
}

/// The key of a control record is its version and its type, each in two bytes.
expected<bool> batch_reader::is_abort_marker(const batch_header& batch) {
  block_builder first{1, 0};
  const auto decoded = decompressor_.unpack(batch.codec(), batch.records()).and_then([&](std::string_view records) {
    return record_cursor{batch, records}.decode(first, offset{0});
  });
  if (!decoded)
    return fail(decoded.error());
  const auto block = first.finish();
  auto bytes = block.bytes();
  const auto key = record_block::read(bytes).key.value_or("");
  if (key.size() < 2 * sizeof(std::int16_t))
    return fail(errc::unreadable_data, "the key of a control record is too short");
  return load_big_endian<std::int16_t>(&key[sizeof(std::int16_t)]) == 0;
}

} // namespace weir::detail::direct
