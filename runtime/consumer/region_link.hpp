// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

class assignment;

/// A poller's part in its region. The coordinator is the poller's only receiver, and says when and where it reads.
class region_link {
public:
  region_link(poller_context& context, assignment& partitions) : context_{&context}, partitions_{&partitions} {}

  void tell(source_event next) const { context_->port->tell_region(std::move(next)); }
  void region_request(region_request_kind kind, offset_map offsets, completion then);
  void obey(const source_command& next);

  /// Answers a drain, and asks for the checkpoint that ends `until_end`.
  void step();

  /// Whether the store has all that is done.
  [[nodiscard]] bool is_stored() const;
  [[nodiscard]] const source_commands::report& last_report() const { return report_; }

  /// Fails the demands that are open.
  void close();

private:
  /// A drain that waits for a check of the logs.
  struct open_drain {
    std::uint64_t round = 0;
    std::uint64_t checks = 0;
    instant deadline;
  };

  void answer_drain();
  void carry_out(const source_commands::drain& next);
  void carry_out(const source_commands::resume& next);
  void carry_out(const source_commands::stop_delivery& next);
  void carry_out(const source_commands::start& next);
  void carry_out(const source_commands::limit_batches& next);
  void carry_out(const source_commands::acknowledge& next);
  void carry_out(const source_commands::stored& next);
  void carry_out(const source_commands::answer& next);
  void carry_out(const source_commands::read_commits& next);
  void carry_out(const source_commands::report& next) { report_ = next; }
  void carry_out(const source_commands::end_consumer& next);

  poller_context* context_;
  assignment* partitions_;
  std::map<std::uint64_t, completion> region_requests_;
  std::uint64_t last_id_ = 0;
  std::optional<open_drain> drain_;
  source_commands::report report_;
};

} // namespace weir::detail
