// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/work.hpp>
#include <weir/runtime/producer/produce_request.hpp>

namespace weir::detail {

/// Classifies a failure of the region's producer.
fault output_fault(const error& reason);

/// Writes a region's records to a topic. A batch is done when Kafka has confirmed it, so a drain is a flush.
class topic_work final : public task_work {
public:
  using send_function = std::function<void(record_set, produce_handler)>;
  /// Gives the first offset of a partition whose output Kafka does not have yet.
  using offset_function = std::function<offset(const topic_partition&)>;

  topic_work(std::string topic, send_function send, offset_function output_from)
      : topic_{std::move(topic)}, send_{std::move(send)}, output_from_{std::move(output_from)} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override;

  /// Returns credit before Kafka confirms. Otherwise each round trip would carry only `max_in_flight` batches.
  [[nodiscard]] bool has_room() const override { return *unconfirmed_ < max_unconfirmed; }

  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then({}); }
  void restore(restoration /*given*/, answer<void> then) override { then({}); }

private:
  static constexpr std::size_t max_unconfirmed = 8U << 20U;

  std::string topic_;
  send_function send_;
  offset_function output_from_;
  /// The bytes that Kafka has not confirmed. The counter is shared, because Kafka's answer may outlive this object.
  std::shared_ptr<std::size_t> unconfirmed_ = std::make_shared<std::size_t>();
};

} // namespace weir::detail
