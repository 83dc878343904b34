// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

namespace weir::detail::direct {

namespace {

expected<void> unpack_lz4_frame(LZ4F_dctx& context, std::string_view& rest, unpack_buffer& into, page_releaser& pages) {
  const bool is_large = rest.size() > large_size;
  while (!rest.empty()) {
    auto written = into.room().size();
    auto taken = is_large ? std::min(rest.size(), page_releaser::step) : rest.size();
    const auto missing = LZ4F_decompress(&context, into.room().data(), &written, rest.data(), &taken, nullptr);
    if (LZ4F_isError(missing))
      return cannot_unpack("lz4", LZ4F_getErrorName(missing));
    rest.remove_prefix(taken);
    if (auto committed = into.commit(written); !committed || missing == 0)
      return committed;
    if (is_large)
      pages.release_before(rest);
  }
  return cannot_unpack("lz4", "it is cut short");
}

} // namespace

expected<void> lz4_codec::unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages) {
  if (!context_) {
    LZ4F_dctx* made = nullptr;
    if (const auto outcome = LZ4F_createDecompressionContext(&made, LZ4F_VERSION); LZ4F_isError(outcome))
      return cannot_unpack("lz4", LZ4F_getErrorName(outcome));
    context_.reset(made);
  }
  auto outcome = unpack_lz4_frame(*context_, rest, into, pages);
  // A reset is not enough: in lz4 1.9, it leaves the content size of the failed frame for the next one.
  if (!outcome)
    context_.reset();
  return outcome;
}

} // namespace weir::detail::direct
