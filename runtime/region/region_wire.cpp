// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/region_wire.hpp>

#include <weir/runtime/network/wire_fields.hpp>

namespace weir::detail {

template <bool Loads>
auto inspect(state_inspector<Loads>& f, shared_entries& x) { // NOLINT(misc-use-internal-linkage): only ADL finds it.
  if constexpr (Loads) {
    auto parsed = entry_list::parse(std::string{f.take_text()});
    if (!parsed)
      throw bad_bytes{"a list of entries is cut short, or out of order"};
    std::ignore = f(parsed->growth);
    x = std::make_shared<const entry_list>(std::move(*parsed));
  } else {
    f.put_text({x->bytes()});
    std::ignore = f(std::int64_t{x->growth});
  }
  return f();
}

template <bool Loads>
auto inspect(state_inspector<Loads>& f, checkpoint_wanted& /*x*/) { // NOLINT(misc-use-internal-linkage)
  return f();
}

template <bool Loads>
auto inspect(state_inspector<Loads>& f, epoch_end& /*x*/) { // NOLINT(misc-use-internal-linkage)
  return f();
}

template <bool Loads>
caf::error inspect(state_inspector<Loads>& /*f*/, timed_message& /*x*/) { // NOLINT(misc-use-internal-linkage)
  throw bad_bytes{"the tasks of a region with time are not remote"};
}

WEIR_WIRE_FIELDS(task_id, x.stage, x.worker)
WEIR_WIRE_FIELDS(stage_shape, x.name, x.scope, x.inputs, x.workers, x.is_output, x.is_intercepted, x.is_remote, x.state)
WEIR_WIRE_FIELDS(topology, x.key_groups, x.stages)
WEIR_WIRE_FIELDS(restoration, x.is_whole, x.dropped, x.offsets, x.memory)
WEIR_WIRE_FIELDS(state_id, x.line, x.depth)
WEIR_WIRE_FIELDS(state_step, x.base, x.next)
WEIR_WIRE_FIELDS(record_place, x.source, x.at)
WEIR_WIRE_FIELDS(fault, x.reason.code, x.reason.message, x.kind, x.place, x.is_exact, x.wait)
WEIR_WIRE_FIELDS(edge_batch, x.sequence, x.batch)
WEIR_WIRE_FIELDS(edge_ack, x.sequence, x.notes, x.is_final)
WEIR_WIRE_FIELDS(barrier, x.sequence, x.round, x.offsets, x.steps)
WEIR_WIRE_FIELDS(captured_state, x.round, x.changed)
WEIR_WIRE_FIELDS(restore_request, x.round, x.content, x.shape, x.keeps_malformed, x.remote_states)
WEIR_WIRE_FIELDS(state_page, x.round, x.source, x.entries, x.is_last)
WEIR_WIRE_FIELDS(restored_state, x.round, x.lacking)
WEIR_WIRE_FIELDS(envelope, x.epoch, x.from, x.to, x.content)

std::string pack_envelope(const envelope& message) {
  return pack_for_node(message);
}

expected<envelope> unpack_envelope(std::string_view bytes) {
  return from_bytes<envelope>(bytes);
}

} // namespace weir::detail
