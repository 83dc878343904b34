// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "checks.hpp"

#include <weir/protocol/batch.hpp>

#include <caf/fwd.hpp>

#include <set>

namespace weir::test {

using text_batch = batch<std::string, std::string>;
using text_record = record<std::string, std::string>;

enum class reaction : std::uint8_t { acknowledge, hold, refuse, throw_exception, quit, drop_promise };

/// One batch, as a sink saw it.
struct delivery {
  topic_partition source;
  weir::epoch epoch{};
  std::vector<text_record> records;

  [[nodiscard]] std::int64_t first() const { return records.front().offset.value; }
};

/// A receiver that notes what it gets, and reacts as the test says.
class sink {
public:
  using policy = std::function<reaction(const delivery&)>;

  explicit sink(caf::actor_system& system, reaction always = reaction::acknowledge);
  sink(caf::actor_system& system, policy react);
  sink(const sink&) = delete;
  sink& operator=(const sink&) = delete;
  ~sink();

  [[nodiscard]] const caf::actor& handle() const;
  [[nodiscard]] std::vector<delivery> deliveries() const;

  /// Gives the offsets that were received from a partition, in the order of arrival, repeats included.
  [[nodiscard]] offsets seen(std::int32_t partition = 0) const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::set<std::int32_t> partitions() const;

  /// Acknowledges a held delivery. The poller has the reply in its mailbox when this returns.
  void release(std::size_t index) const;

  /// Acknowledges all that is held, and all that comes later.
  void open() const;

private:
  struct state;
  std::shared_ptr<state> state_;
};

} // namespace weir::test
