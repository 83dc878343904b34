// SPDX-License-Identifier: Apache-2.0
// The metadata of a commit, which any client of the group can write.
#include "invariant.hpp"

#include <weir/runtime/offsets/done_metadata.hpp>

using namespace weir;
using namespace weir::detail;
using weir::fuzz::require;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const commit_owner owner{"g", {"t", 0}};
  const auto text = fuzz::text_of(data, size);
  const offset commit{1000};
  std::ignore = read_done_set({commit, std::string{text}}, owner);
  require(without_done_set(text).size() <= text.size(), "the marker is a part of the metadata");
  // The checksum would stop nearly every input, so the set is also decoded alone.
  const auto done = decode_done_set(text, commit);
  if (!done || done->empty())
    return 0;
  require(done->ranges.begin()->first >= commit, "a set says nothing of offsets before its commit");
  const stored_commit plain{commit, "weir1;start=default;partitions=1"};
  const auto whole = with_done_set(plain, owner, *done, SIZE_MAX);
  require(read_done_set(whole, owner) == *done, "what is decoded can be written and read back");
  require(!read_done_set({commit + 1, whole.metadata}, owner), "a set is refused at another offset");
  const auto limit = std::max(whole.metadata.size() / 2, plain.metadata.size());
  const auto cut = with_done_set(plain, owner, *done, limit);
  const auto kept = read_done_set(cut, owner);
  require(kept && cut.metadata.size() <= limit, "a set that is cut keeps to the limit");
  for (const auto& [from, to] : kept->ranges)
    require(done->ranges.next_gap(from) >= to, "a set that is cut has no further offset");
  for (const auto& [key, from] : done->keys)
    require(from >= kept->ranges.limit() || kept->keys.at(key) <= from, "a set that is cut keeps its keys");
  return 0;
}
