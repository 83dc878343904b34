// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/writer_stages.hpp>

namespace weir::detail {

/// Takes the records that a stage finds late. They go to its late stream if that is connected, and otherwise are set
/// aside, unless the application has chosen to drop them.
template <class Key, class Value>
class late_records {
public:
  explicit late_records(stage_context& context, stream_kind kind = stream_kind::late)
      : context_{&context}, port_{&port_of<Key, Value>(context.task, {context.node.index, kind})} {}

  void add(const event<Key, Value>& next) {
    auto& task = context_->task;
    ++task.late_records;
    port_->send(next);
    if (!port_->receivers.empty() || context_->node.drops_late)
      return;
    const auto raw = task.at == no_offset ? encode_event(*context_, next, encoder_) : std::nullopt;
    task.set_aside_late("it is late at the stage '" + context_->node.name + "': its time is " +
                            format_event_time(next.time) + ", and the watermark " +
                            format_event_time(context_->watermark()),
                        raw ? &*raw : nullptr);
  }

private:
  stage_context* context_;
  const port<Key, Value>* port_;
  record_encoder encoder_;
};

} // namespace weir::detail
