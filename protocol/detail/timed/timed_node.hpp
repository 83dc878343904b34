// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/state_schema.hpp>
#include <weir/protocol/detail/timed/event_time.hpp>

#include <memory>

namespace weir::detail {

class stage_context;

/// One of the streams that a stage gives.
enum class stream_kind : std::uint8_t { results, updates, late, other_late };

struct timed_edge {
  std::uint32_t stage = 0;
  stream_kind port = stream_kind::results;

  friend auto operator<=>(timed_edge, timed_edge) = default;
};

/// The stages that planning or a task must tell from the others.
enum class node_role : std::uint8_t {
  plain,
  source,
  rekey_reader, ///< `linked` is its writer.
  table,
  table_join, ///< `linked` is its table.
  per_task,   ///< The keys behind it need not meet those of other inputs.
  topic_writer,
  rekey_writer,
  exit, ///< `linked` is the stage without time that gets its records.
};

/// Whether a stage's results can be behind the clock of the stages after it.
enum class result_delay : std::uint8_t { as_input, none, any };

/// What runs one stage of one task. It connects itself to its inputs when it is made.
class timed_stage {
public:
  timed_stage() = default;
  timed_stage(const timed_stage&) = delete;
  timed_stage& operator=(const timed_stage&) = delete;
  virtual ~timed_stage() = default;
};

/// A stage of a region with time, as the application has described it.
struct timed_node {
  std::function<std::unique_ptr<timed_stage>(stage_context&)> make{};
  node_role role = node_role::plain;
  std::vector<timed_edge> inputs{};
  std::uint32_t linked = 0;
  state_schema schema{}; ///< Of a stage with state.
  bool is_keyed = false;

  event_time holds_back = 0; ///< By how much it lowers the clock of the stages after it.
  result_delay delay = result_delay::as_input;
  /// For each input that can be late, its edges and the port that gets its late records.
  std::vector<std::pair<stream_kind, std::vector<timed_edge>>> late_ports{};
  bool drops_late = false;

  std::string topic{};         ///< That which it reads or writes.
  std::int32_t partitions = 0; ///< Of a rekey topic.
  bool is_table = false;       ///< Of a source.
  bool has_key_decoder = false;
  event_time max_delay = 0;
  event_time max_ahead = 0;

  // Planning sets the rest.
  std::uint32_t index = 0;
  std::string name{};
  event_time lag = 0; ///< By how much its clock is behind its task's.
};

} // namespace weir::detail
