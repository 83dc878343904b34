// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/work.hpp>
#include <weir/runtime/store/store.hpp>

#include <variant>

/// What a coordinator and its members tell each other.
namespace weir::detail {

/// Rises with each reset. A message of another epoch counts for nothing.
enum class region_epoch : std::uint64_t {};

/// Batches and markers share a sequence, which counts from 0 on each edge in each epoch.
struct edge_batch {
  std::uint64_t sequence = 0;
  packed_batch batch;
};

/// The batch, and all that was derived from it, is handled. The notes name the records that were left out.
struct edge_ack {
  std::uint64_t sequence = 0;
  std::vector<record_failure> notes;
  bool is_final = true; ///< Otherwise a member holds the records, and has room for more. The final one follows.
};

/// Drains a member, and has it hand over its state.
struct barrier {
  std::uint64_t sequence = 0;
  std::uint64_t round = 0;
  offset_map offsets;
};

struct captured_state {
  std::uint64_t round = 0;
  stage_states changed;
};

/// A whole one begins an epoch, and has its members.
struct restore_request {
  std::uint64_t round = 0;
  restoration content;
  topology shape{};
  bool keeps_malformed = false; ///< For another node: such a record is noted, and is no failure.
};

struct restored_state {
  std::uint64_t round = 0;
};

struct envelope {
  region_epoch epoch{};
  task_id from;
  task_id to;
  std::variant<edge_batch, edge_ack, barrier, captured_state, restore_request, restored_state, fault> content;
};

/// Keeps the order of the envelopes from one member to another, and never delivers at once.
using post_function = std::function<void(envelope)>;

} // namespace weir::detail
