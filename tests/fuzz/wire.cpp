// SPDX-License-Identifier: Apache-2.0
// All that a node decodes of another's bytes. The first byte chooses the decoder.
#include "invariant.hpp"

#include <weir/protocol/batch.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/network/frame.hpp>
#include <weir/runtime/pool/pool_wire.hpp>
#include <weir/runtime/region/region_wire.hpp>

using namespace weir;
using namespace weir::detail;
using weir::fuzz::require;

namespace {

void check_batch(std::string_view bytes) {
  const auto packed = from_wire(bytes);
  if (!packed)
    return;
  require(to_wire(*packed) == bytes, "a batch has one form");
  const batch<std::string, blob> records{*packed, nullptr};
  require(std::cmp_equal(std::ranges::distance(records.begin(), records.end()), records.raw_size()),
          "every record of a batch can be read");
}

void check_set(std::string_view bytes) {
  const auto records = record_set::parse(std::string{bytes});
  std::size_t count = 0;
  for (auto rest = records ? records->bytes() : ""; !rest.empty(); ++count)
    detail::take_record(rest);
  require(!records || count == records->size(), "every record of a set can be read");
}

template <auto Unpack, auto Pack>
void check_message(std::string_view bytes) {
  if (const auto first = Unpack(bytes)) {
    const auto written = Pack(*first);
    const auto second = Unpack(written);
    require(second && Pack(*second) == written, "what is decoded can be written and read back");
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr std::array checks{check_batch,
                                     check_set,
                                     check_message<unpack_frame, pack_frame>,
                                     check_message<unpack_work_order, pack_work_order>,
                                     check_message<unpack_work_report, pack_work_report>,
                                     check_message<unpack_envelope, pack_envelope>};
  if (size > 0)
    checks.at (*data % checks.size())(fuzz::text_of(data, size).substr(1));
  return 0;
}
