// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/region_graph.hpp>
#include <weir/config/time_options.hpp>
#include <weir/config/windows.hpp>

namespace weir::detail {

/// What all stages with time take from their `stage`, apart from its types.
struct stage_wishes {
  template <class State>
  stage_wishes(const stage<State>& about)
      : name{about.name}, workers{about.workers}, is_remote{about.is_remote}, ttl{about.ttl} {}

  std::string name;
  std::uint32_t workers;
  bool is_remote;
  std::optional<std::chrono::milliseconds> ttl;
};

/// A place in the graph of a region with time, apart from the types of its records. Its calls add a stage behind it,
/// and give the place of that stage's results. A mistake is noted in the graph, and fails the start.
struct timed_point {
  std::shared_ptr<region_graph> graph;
  std::vector<timed_edge> edges{};
  int placed = 0;      ///< See `is_key_moved`.
  bool is_raw = false; ///< Its records are as Kafka has them.

  [[nodiscard]] timed_point add_source(timed_node node) const;
  /// Adds a stage that has no state, and that the application has not named.
  [[nodiscard]] timed_point add_function(const char* kind, timed_node node) const;
  [[nodiscard]] timed_point add_handler(const stage_wishes& about, timed_node node) const;
  [[nodiscard]] timed_point add_windows(const stage_wishes& about, const time_windows& windows, timed_node node) const;
  [[nodiscard]] timed_point add_windows(const stage_wishes& about, const session_windows& windows,
                                        timed_node node) const;
  [[nodiscard]] timed_point add_table(const stage_wishes& about, std::chrono::milliseconds history,
                                      timed_node node) const;
  [[nodiscard]] timed_point add_table_join(const stage_wishes& about, const timed_point& table, timed_node node) const;
  [[nodiscard]] timed_point add_stream_join(const stage_wishes& about, const timed_point& other,
                                            const join_window& window, bool is_left, timed_node node) const;
  [[nodiscard]] timed_point add_rekey(const rekey_options& options, timed_node writer, timed_node reader) const;
  /// `has_encoders` says whether the records' types can be written.
  void add_writer(const std::string& topic, bool has_encoders, timed_node node) const;
  /// Gives the index of the stage without time that passes the records on.
  [[nodiscard]] std::size_t add_exit(timed_node node) const;

  [[nodiscard]] timed_point merged(const timed_point& other) const;
  /// Gives another stream of the stage whose results this is.
  [[nodiscard]] timed_point port(stream_kind kind) const;
  /// Gives the late records of the stage whose results this is, which came from `input`.
  [[nodiscard]] timed_point late_of(const timed_point& input, stream_kind kind = stream_kind::late) const;
  void drop_late() const;
};

} // namespace weir::detail
