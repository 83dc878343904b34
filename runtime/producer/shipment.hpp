// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/sender.hpp>

namespace weir::detail {

struct produce_result {
  expected<delivery_report> outcome;
  std::size_t failed_at = 0; ///< The record whose failure the error is.
};

using produce_handler = std::function<void(produce_result)>;

/// One set of records, from its arrival until all have their results.
class shipment {
public:
  /// Runs the interceptors, and checks what can be checked before any record is sent.
  static tl::expected<std::unique_ptr<shipment>, produce_result> prepare(record_set records,
                                                                         const producer_settings& options);

  shipment(record_set records, std::vector<std::size_t> places, std::size_t given);

  /// `on_done` runs once each record has its result.
  void send(kafka::sender& client, const std::string& default_topic, std::function<void()> on_done);

  [[nodiscard]] const record_set& records() const { return records_; }

  /// The memory that it takes while it is sent.
  [[nodiscard]] std::size_t footprint() const { return footprint_of(records_); }
  static std::size_t footprint_of(const record_set& records) {
    return records.bytes().size() + (records.size() + 1) * 256;
  }

  /// The target of a record that has timed out, for which Kafka may know the cause.
  [[nodiscard]] std::optional<topic_partition> late_target(const std::string& default_topic) const;

  /// `cause` takes the place of a timeout.
  produce_result finish(const std::string& default_topic, const std::optional<error>& cause);

private:
  struct slot final : kafka::delivery_slot {
    shipment* owner = nullptr;
    void fill(expected<delivered> result) override;
  };

  [[nodiscard]] topic_partition target_of(std::size_t index, const std::string& default_topic) const;

  record_set records_;
  std::vector<std::size_t> places_; ///< Each record's index in the set as it was given; empty if no interceptor ran.
  std::vector<slot> slots_;
  delivery_report report_;
  std::size_t open_ = 0;
  std::size_t failures_ = 0;
  std::size_t failed_at_ = 0;
  error failure_;
  std::function<void()> on_done_;
};

} // namespace weir::detail
