// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/state_table.hpp>
#include <weir/protocol/detail/timed/stage_context.hpp>

/// The caches in which a stage with time keeps its state.
namespace weir::detail {

/// A stage's states, or the elements of them, by the keys of their entries.
template <class State>
class timed_states : public value_cache<State> {
public:
  timed_states(stage_context& context, copy_allowance allowance)
      : value_cache<State>{context.states,
                           context.checkpoint,
                           std::move(allowance),
                           {state_key(context.node.schema.id, std::nullopt), stage_end_key(context.node.schema.id)}},
        context_{&context} {
    context.add_cache(*this);
  }

  /// What these three give lasts until the next call of any.
  std::string_view entry_of(std::optional<std::string_view> key) {
    set_state_key(entry_, context_->node.schema.id, key);
    return entry_;
  }

  std::string_view entry_of(std::optional<std::string_view> key, event_time element) {
    set_element_key(entry_, context_->node.schema.id, key);
    append_ordered(entry_, element);
    return entry_;
  }

  /// The same for another element of the key of the last call.
  std::string_view next_entry(event_time element) {
    entry_.erase(entry_.size() - sizeof element);
    append_ordered(entry_, element);
    return entry_;
  }

  /// Calls a handler with a state. `handle(state, exists)` returns what became of it. A failure throws `step_failure`.
  void update(std::string_view entry, const auto& handle) {
    context_->states.record_bytes = context_->task.record_bytes;
    auto outcome = handled::not_done;
    const bool is_sound = this->use(entry, [&](State& state, bool exists) { return outcome = handle(state, exists); });
    context_->task.has_effects = context_->task.has_effects || outcome != handled::not_done || !is_sound;
    context_->require_done(outcome != handled::not_done);
  }

private:
  stage_context* context_;
  std::string entry_;
};

/// What a stage notes for each key beside its state. What its calls give lasts until the next call.
template <class Note>
class key_index {
public:
  explicit key_index(stage_context& context)
      : id_{context.node.schema.id},
        notes_{context.indexes, context.checkpoint, nullptr, {stage_end_key(id_), timers_key(id_, 0)}} {
    context.add_cache(notes_);
  }

  const Note* find(std::optional<std::string_view> key) { return notes_.find(entry_of(key)); }
  Note& change(std::optional<std::string_view> key) { return notes_.change(entry_of(key)); }
  void erase(std::optional<std::string_view> key) { notes_.take(entry_of(key)); }

private:
  std::string_view entry_of(std::optional<std::string_view> key) {
    set_index_key(entry_, id_, key);
    return entry_;
  }

  stage_id id_;
  value_cache<Note> notes_;
  std::string entry_;
};

/// Describes a stage whose states are elements under each key.
template <class Key, class State>
state_schema element_schema_of(const stage<State>& about) {
  auto schema = schema_of<Key>(about, stage_scope::key);
  schema.type.kind = state_kind::map;
  schema.type.element_shape = shape_inspector::shape_of<timestamp>();
  return schema;
}

} // namespace weir::detail
