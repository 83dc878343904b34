// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/region/source_traffic.hpp>
#include <weir/testing/detail/rig_world.hpp>

namespace weir::detail {

/// Does for a coordinator of a `timed_rig` what a poller does, on the rig's logs.
class rig_poller {
public:
  /// `ends` is where `until_end` stops, and is empty without it.
  rig_poller(rig_world& world, const settings& options, offset_map ends, std::function<void(source_event)> tell)
      : world_{&world}, options_{&options}, ends_{std::move(ends)}, tell_{std::move(tell)} {}

  void grant(const topic_partition& lead);
  /// Runs `then` once the task's last checkpoint is stored, or has failed.
  void revoke(const topic_partition& lead, std::function<void()> then);
  void request(region_request_kind kind, std::function<void(const expected<void>&)> then, offset_map offsets = {});

  /// Throws if the region has stopped.
  void obey(const source_command& next);

  /// Tells the tasks which of their inputs have reached their ends, or left them.
  void report_ends();
  /// The partitions that have a batch to send.
  [[nodiscard]] partition_list ready() const;
  void send_batch(const topic_partition& source);

  /// The leads of the tasks that it has, and is not revoking.
  [[nodiscard]] partition_list leads() const;
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] const source_commands::report& report() const { return report_; }

private:
  struct partition {
    bool is_open = false;
    bool is_leaving = false;
    offset next{};
    epoch opened_in{};
    std::uint64_t sequence = 0;
    std::set<request_id> in_flight{};
    input_end end = input_end::open;
  };

  [[nodiscard]] offset end_of(const topic_partition& source) const;
  void drain(std::uint64_t round);
  void start(const source_commands::start& wanted);

  rig_world* world_;
  const settings* options_;
  offset_map ends_;
  std::function<void(source_event)> tell_;
  std::map<topic_partition, partition> partitions_;
  std::map<std::uint64_t, std::function<void(const expected<void>&)>> requests_;
  std::uint64_t last_id_ = 0;
  bool is_draining_ = false;
  source_commands::report report_;
};

} // namespace weir::detail
