// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/region_graph.hpp>

namespace weir::detail {

/// Makes an application's actor a task of a region, by the requests of region_hooks.hpp. It lives inside the
/// coordinator, so that the actor gets all its messages from one sender, and in order.
class hook_work final : public task_work {
public:
  /// `after_reply` runs after each reply, and `watch` gets each actor that is spawned.
  hook_work(caf::event_based_actor* self, const actor_stage& stage, std::function<void()> after_reply,
            std::function<void(const caf::actor&)> watch)
      : self_{self}, stage_{&stage}, after_reply_{std::move(after_reply)}, watch_{std::move(watch)} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override;
  void drain(answer<void> then) override;
  void capture(const offset_map& offsets, answer<stage_states> then) override;
  void restore(restoration given, answer<void> then) override;

  /// Takes note that an actor has ended, and returns whether it was this task's.
  bool note_end(const caf::actor_addr& address);

private:
  /// Sends the actor a request whose reply is empty.
  void ask(caf::message request, const char* what, std::optional<record_place> place, answer<void> then);
  [[nodiscard]] fault explain(const char* what, const caf::error& reason, std::optional<record_place> place) const;

  caf::event_based_actor* self_;
  const actor_stage* stage_;
  std::function<void()> after_reply_;
  std::function<void(const caf::actor&)> watch_;
  caf::actor actor_;
  caf::actor_addr ended_;
  stage_id id_{};
  std::uint64_t generation_ = 0; ///< Rises when `held_` is replaced, so that a late capture is ignored.
  std::map<topic_partition, std::optional<std::string>> held_; ///< Each partition's last saved state.
};

} // namespace weir::detail
