// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>

namespace weir {

/// The statically typed interface of a receiver. Any typed actor that has this entry among its own will do.
template <class Key, class Value>
using receiver = caf::typed_actor<handles<void, batch<Key, Value>>>;

/// Feeds Kafka records to actors. It joins its group, and starts to read, when it gets its first receiver.
template <class Key, class Value>
class consumer : public consumer_base {
public:
  /// See `spawn_consumer`.
  static expected<consumer> spawn(caf::actor_system& system, const consumer_options& options,
                                  codecs<Key, Value> overrides) {
    if ((!detail::has_codec<Key> && !overrides.key) || (!detail::has_codec<Value> && !overrides.value))
      return fail(errc::invalid_option,
                  "the type of the key or value has no codec; specialise weir::codec, or pass one");
    const auto key_codec = overrides.key ? "" : detail::codec_name<Key>();
    const auto value_codec = overrides.value ? "" : detail::codec_name<Value>();
    detail::codec_hooks hooks;
    detail::add_hooks(hooks, detail::codec_use::reads, &overrides);
    consumer spawned;
    if (overrides.key || overrides.value)
      spawned.overrides_ = std::make_shared<const codecs<Key, Value>>(std::move(overrides));
    return spawned.launch(system, options, key_codec, value_codec, nullptr, hooks).map([&spawned] {
      return std::move(spawned);
    });
  }

  /// Adds receivers: local actors with a handler for `batch<Key, Value>`. `fan_out` says how several share the records.
  /// When one ends, its batches go to the others, or wait for the next that is added.
  template <class... Handles>
  void deliver_to(const Handles&... receivers) const {
    deliver_to(std::vector<caf::actor>{checked(receivers)...});
  }

  /// Adds all receivers of a vector at once.
  template <class Handle>
  void deliver_to(const std::vector<Handle>& receivers) const {
    std::vector<caf::actor> handles;
    handles.reserve(receivers.size());
    for (const auto& next : receivers)
      handles.push_back(checked(next));
    attach(std::move(handles), detail::as_typed(guarded_overrides()));
  }

  /// Adds a receiver that calls `function` for each record, as `each_record` does, on a thread of its own. The function
  /// takes a `const record<Key, Value>&` or a `const record_view&`. It is not called once the consumer is destroyed.
  template <class Function>
  void for_each(Function function, detail::record_result_check<Function, Key, Value> /*check*/ = {}) const {
    attach_function([own = std::make_shared<Function>(std::move(function)),
                     overrides = overrides_](const detail::packed_batch& packed) {
      detail::handle_records(batch<Key, Value>{packed, overrides}, *own,
                             [] { return detail::handler_guard::is_call_cancelled(); });
    });
  }

private:
  template <class, class>
  friend class reader;
  template <class, class, class, class, class>
  friend class detail::linked_stage;
  template <class, class>
  friend class detail::record_source;

  consumer() = default;

  /// The decoders for receivers that may outlive this handle.
  [[nodiscard]] std::shared_ptr<const codecs<Key, Value>> guarded_overrides() const {
    if (!overrides_)
      return nullptr;
    const auto guarded = std::make_shared<codecs<Key, Value>>(*overrides_);
    detail::guard_function(guarded->key, guard());
    detail::guard_function(guarded->value, guard());
    return guarded;
  }

  static caf::actor checked(const caf::actor& handle) { return handle; }

  template <class... Signatures>
  static caf::actor checked(const caf::typed_actor<Signatures...>& handle) {
    static_assert(caf::detail::tl_subset_of<typename receiver<Key, Value>::signatures,
                                            typename caf::typed_actor<Signatures...>::signatures>::value,
                  "a typed receiver needs weir::handles<void, weir::batch<Key, Value>>, with the sender's types");
    return caf::actor_cast<caf::actor>(handle);
  }

  std::shared_ptr<const codecs<Key, Value>> overrides_;
};

/// Checks the options, connects, and fixes the start position. It blocks until Kafka has answered, so that a wrong
/// option, an unreachable broker and an unknown topic or partition all show here.
template <class Key, class Value>
expected<consumer<Key, Value>> spawn_consumer(caf::actor_system& system, const consumer_options& options) {
  static_assert(detail::has_codec<Key> && detail::has_codec<Value>,
                "specialise weir::codec for the type of the key or value, or pass weir::codecs with a decoder for it");
  return consumer<Key, Value>::spawn(system, options, {});
}

/// The same, with decoders in place of the types' codecs.
template <class Key, class Value>
expected<consumer<Key, Value>> spawn_consumer(caf::actor_system& system, const consumer_options& options,
                                              codecs<Key, Value> overrides) {
  return consumer<Key, Value>::spawn(system, options, std::move(overrides));
}

} // namespace weir
