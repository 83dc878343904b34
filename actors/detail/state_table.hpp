// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/value_cache.hpp>
#include <weir/config/stage.hpp>
#include <weir/protocol/detail/state/shape_inspector.hpp>
#include <weir/protocol/output.hpp>

namespace weir::detail {

/// The maps or lists of one task and one partition, with the calls of a `value_cache`. It holds only their changes.
template <class Collection>
class collection_cache {
public:
  collection_cache(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint,
                   const copy_allowance& /*allowance*/)
      : entries_{context, std::move(checkpoint)} {}

  bool use(std::optional<std::string_view> key, const auto& handle) {
    entries_.keep_changes();
    key_collection elements{entries_, key};
    Collection state{elements};
    const auto outcome = handle(state);
    if (outcome == handled::forgets_state)
      elements.clear();
    if (outcome == handled::not_done)
      entries_.undo();
    else
      elements.finish();
    return true;
  }

  bool follow_key(std::optional<std::string_view> raw, std::optional<std::string_view> seen) {
    key_collection to{entries_, seen};
    if (key_collection from{entries_, raw}; raw != seen && from.has_raw_key()) {
      if (to.size() > 0)
        return false;
      from.move_to(to);
    }
    to.finish();
    return true;
  }

  shared_entries capture() { return entries_.capture(); }
  [[nodiscard]] static std::size_t bytes() { return 0; }
  static void list_busy(std::size_t /*min_bytes*/, std::vector<std::size_t>& /*sizes*/) {}
  static void shrink_to(std::size_t /*wanted*/, std::size_t /*kept_from*/) {}

private:
  task_entries entries_;
};

template <class State>
struct state_traits {
  using cache = value_cache<State>;
  static constexpr auto kind = state_kind::value;
  static std::string element_shape() { return {}; }
};

template <class Key, class Value>
struct state_traits<state_map<Key, Value>> {
  using cache = collection_cache<state_map<Key, Value>>;
  static constexpr auto kind = state_kind::map;
  static std::string element_shape() { return shape_inspector::shape_of<Key>(); }
};

template <class Value>
struct state_traits<state_list<Value>> {
  using cache = collection_cache<state_list<Value>>;
  static constexpr auto kind = state_kind::list;
  static std::string element_shape() { return "u"; }
};

/// Describes a stage's state. The store gives the id later.
template <class Key, class State>
state_schema schema_of(const stage<State>& about, stage_scope scope) {
  using value = stored_value<State>;
  using traits = state_traits<State>;
  state_schema schema{about.name,
                      scope,
                      {},
                      {about.version, traits::kind, traits::element_shape(), shape_inspector::shape_of<value>()}};
  schema.key_codec = describe_type<Key>();
  schema.check = [](std::string_view bytes) { return from_bytes<value>(bytes).map([](const value&) {}); };
  if (about.migrate)
    schema.migrate = [migrate = about.migrate](std::uint32_t version, std::string_view bytes) {
      return migrate(version, bytes).and_then([](const value& state) { return to_bytes(state); });
    };
  return schema;
}

/// One task's state: a cache for each partition, and the memory that they share.
template <class State>
class state_table {
public:
  using cache = typename state_traits<State>::cache;

  state_table(state_schema schema, copy_allowance allowance)
      : context_{std::move(schema)}, allowance_{std::move(allowance)} {}
  state_table(const state_table&) = delete;
  state_table& operator=(const state_table&) = delete;
  ~state_table() = default;

  [[nodiscard]] task_context& context() { return context_; }
  [[nodiscard]] cache& at(const topic_partition& source) { return partitions_.at(source); }

  /// Half of the memory is for what the caches have kept, and the other half for what they add until the next capture.
  [[nodiscard]] bool is_full() const { return context_.added_bytes > memory_ / 2; }

  or_fault<stage_states> capture() try {
    stage_states changed;
    for (auto& [source, states] : partitions_)
      if (auto changes = states.capture(); !changes->empty())
        changed[source] = std::move(changes);
    context_.added_bytes = 0;
    return changed;
  } catch (const state_failure&) {
    return tl::unexpected{context_.failure.value_or(fault{})};
  }

  /// It must directly follow a capture.
  void shrink() {
    shrink_caches(
        [this](const auto& visit) {
          for (auto& [source, states] : partitions_)
            visit(states);
        },
        memory_ / 2);
  }

  void restore(const restoration& given) {
    if (given.is_whole) {
      partitions_.clear();
      context_.failure.reset();
      context_.added_bytes = 0;
      context_.schema.id = given.stage;
      memory_ = given.memory;
    }
    for (const auto& source : given.dropped)
      partitions_.erase(source);
    for (const auto& [source, checkpoint] : given.checkpoints) {
      partitions_.erase(source);
      partitions_.try_emplace(source, context_, checkpoint, allowance_);
    }
  }

private:
  task_context context_;
  copy_allowance allowance_;
  std::size_t memory_ = 0;
  std::map<topic_partition, cache> partitions_;
};

} // namespace weir::detail
