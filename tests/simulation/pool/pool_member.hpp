// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "pool_world.hpp"

#include <weir/runtime/dispatch/dispatcher.hpp>

namespace weir::test::pooled {

/// One process: a real dispatcher and a real scheduler, with models of the fetcher, the mailboxes and the workers.
class pool_member final : private dispatch_effects, private pool_effects {
public:
  explicit pool_member(pool_world& world);
  pool_member(const pool_member&) = delete;
  pool_member& operator=(const pool_member&) = delete;
  ~pool_member() override;

  void open(std::int32_t partition);
  void begin_drain(std::int32_t partition);
  /// Commits and closes a partition that is drained, and returns whether it was.
  bool try_release(std::int32_t partition);
  void commit();
  /// `all_partitions` ends each pause.
  void toggle_pause(std::int32_t partition);
  void add_node();
  void stop_node();

  /// Lets each part do what is due. Messages come in order, after random delays.
  void step();

private:
  struct running_request {
    work_result result;
    instant until;
    std::uint64_t worker = 0;
  };

  struct model_node {
    std::size_t workers = 1;
    bool is_leaving = false;
    std::deque<work_request> queued{};
    std::list<running_request> running{};
    std::vector<work_result> results{};
  };

  void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) override;
  void start_fetching(const topic_partition& source, offset from) override;
  void pause_fetching(const topic_partition& source) override { fetching_.erase(source.partition); }
  void stop_fetching(const topic_partition& source) override { fetching_.erase(source.partition); }
  void settled(const topic_partition& source, const settlement& result) override;

  void log(severity /*level*/, const std::string& /*line*/) override {}
  void send(node_id node, work_order order) override;
  void evict(node_id /*node*/, const std::string& reason) override { world_->require(false, reason); }
  void replace_worker(std::uint64_t /*request*/, const std::string& reason) override { world_->require(false, reason); }
  void finish(std::uint64_t id, packed_batch derived) override;

  void commit(std::int32_t partition, bool is_last);
  void step_node(node_id id, model_node& node);
  running_request begin(const work_request& work);
  void run_some(std::deque<std::function<void()>>& mailbox);

  pool_world* world_;
  milliseconds max_work_;
  dispatcher records_;
  scheduler pool_;
  pause_rules paused_;
  std::set<std::int32_t> owned_;
  std::map<std::int32_t, offset> fetching_;
  std::map<std::int32_t, offset> fetched_to_;
  std::map<node_id, model_node> nodes_;
  std::deque<std::function<void()>> to_pool_;
  std::deque<std::function<void()>> to_poller_;
  std::deque<std::function<void()>> letters_;
  std::uint64_t nodes_made_ = 0;
  bool owes_credit_ = false;
};

} // namespace weir::test::pooled
