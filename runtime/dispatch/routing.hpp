// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/credit.hpp>

#include <span>

namespace weir::detail {

/// Decides which receivers get a partition's batches.
///
/// Shared partitions are spread evenly, and move only to keep it so. In a broadcast, nothing is delivered after a
/// receiver has gone until a new one replaces it: going on would commit records that the receiver never saw.
class routing {
public:
  explicit routing(bool broadcast) : broadcast_{broadcast} {}

  void add(receiver_id receiver);
  void remove(receiver_id receiver);
  void add_missing_receivers(std::size_t count) { missing_receivers_ += count; }
  void open(const topic_partition& source);
  void close(const topic_partition& source);

  /// Empty if there is nobody to deliver to.
  [[nodiscard]] std::span<const receiver_id> targets(const topic_partition& source) const;
  [[nodiscard]] std::span<const receiver_id> receivers() const { return receivers_; }

private:
  [[nodiscard]] receiver_id least_loaded(const topic_partition& source);
  void spread();

  bool broadcast_;
  std::size_t missing_receivers_ = 0;
  std::vector<receiver_id> receivers_;
  std::map<receiver_id, std::size_t> loads_;
  std::map<topic_partition, std::optional<receiver_id>> routes_;
};

} // namespace weir::detail
