// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

namespace weir::detail {

/// Says what a backend holds. It is written together with the entries, so it is right after any crash.
struct backend_position {
  state_id whole{};             ///< The backend has all of this state,
  state_id reached{};           ///< and perhaps changes of the later states up to this one.
  run_id run{};                 ///< The run that is being loaded on top of `whole`,
  std::uint32_t chunks = 0;     ///< and how many of its chunks are there.
  std::set<stage_id> removed{}; ///< The backend has no entries of these stages.
};

std::string encode_position(const backend_position& position);
std::optional<backend_position> decode_position(std::string_view bytes);

/// A chunk in a chain.
struct chain_cursor {
  std::size_t run = 0;
  std::uint32_t chunk = 0;
};

/// Says from where on a backend needs the chain. Gives nothing unless all that it holds is proven to be of the chain's
/// own states, and not of a checkpoint that was rewound, lost with a store, or written to another store.
std::optional<chain_cursor> find_in_chain(const backend_position& position, const run_list& chain);

} // namespace weir::detail
