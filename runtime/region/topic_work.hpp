// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/producer/shipment.hpp>
#include <weir/runtime/region/work.hpp>

namespace weir::detail {

/// Writes a region's records to a topic. A batch is done when Kafka has confirmed it, so a drain is a flush.
class topic_work final : public member_work {
public:
  using send_function = std::function<void(record_set, produce_handler)>;

  topic_work(std::string topic, send_function send) : topic_{std::move(topic)}, send_{std::move(send)} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override;
  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then({}); }
  void restore(restoration /*given*/, answer<void> then) override { then({}); }

private:
  std::string topic_;
  send_function send_;
};

} // namespace weir::detail
