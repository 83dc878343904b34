// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model_disk.hpp"
#include "model_kafka.hpp"
#include "model_stages.hpp"

#include <weir/runtime/region/region_machine.hpp>
#include <weir/runtime/region/task_input.hpp>

#include <deque>
#include <random>

namespace weir::test {

enum class graph_kind : std::uint8_t { chain, fan_out, diamond };

/// What the processes of one history share.
struct model_world {
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random() % bound); }

  std::minstd_rand random;
  graph_kind graph = graph_kind::chain;
  detail::region_rules rules;
  model_stages stages;
  bool is_remote = false; ///< The first two stages are sent their state.
  bool checks_epochs = true;
  bool checks_ancestry = true;
  std::uint64_t randoms = 0;
  detail::instant now;
  std::int64_t log_end = 0; ///< The end offset of every partition.
  model_store store;
  model_kafka kafka;
};

/// One member of the group. Its coordinator, tasks and stages are Weir's own; its poller and producer are models. Each
/// of its channels keeps its order, and moves when it is told to.
class model_process final : private detail::region_effects {
public:
  model_process(model_world& world, std::uint64_t id, model_disk& disk);

  [[nodiscard]] const detail::region_state& state() const { return *state_; }

  /// Does one thing that is due, and returns whether there was one. A frozen process only has its requests served.
  bool move();
  /// Kafka or the store serves one request that is under way.
  void serve_request();

  void grant(const topic_partition& source);
  /// The process checkpoints the partition, and then no longer `holds` it.
  void revoke(const topic_partition& source);
  void lose(const topic_partition& source);
  [[nodiscard]] bool holds(const topic_partition& source) const { return held_.contains(source); }

  void region_request(detail::region_request_kind kind);
  void lose_task();
  /// Another poller of the process, which has not yet learnt that it has lost the partition, takes and releases it.
  void take_lease(const topic_partition& source) {
    state_->lease(source)->set_status(detail::local_state::status::released);
  }
  void change_workers();
  void drop_message();
  /// One channel stands still for a while.
  void delay_channel();

  bool is_frozen = false;
  bool loses_next_answer = false; ///< The producer's next request times out.

private:
  using channel = std::deque<std::function<void()>>;

  struct model_partition {
    std::optional<std::int64_t> next; ///< Empty while it is closed.
    weir::epoch epoch{};
    std::uint64_t sequence = 0;
    std::uint64_t revoke_request = 0; ///< The id of the request whose answer ends the revocation, or 0.
  };

  struct task {
    std::unique_ptr<detail::task_work> work;
    std::unique_ptr<detail::task_input> input;
  };

  detail::instant now() override { return world_->now; }
  timestamp wall_time() override { return {}; }
  std::uint64_t random() override { return ++world_->randoms; }
  void log(detail::severity /*level*/, const std::string& /*line*/) override {}
  void tell(detail::source_command command) override;
  void post(detail::envelope message) override;
  expected<detail::topology> start_tasks() override;
  void stop_tasks() override;
  void use_store(detail::store_lane lane, std::function<continuation(detail::checkpoint_store&)> job) override;
  void transact(detail::transaction_step step, detail::completion then) override;
  void close_output() override { producer_ = 0; }
  void produce(record_set /*records*/, detail::produce_handler /*then*/) override {
    throw std::logic_error{"no stage has time"};
  }
  void write_dead_letter(const detail::packed_batch& /*batch*/, const detail::record_failure& /*cause*/,
                         detail::completion /*then*/) override {
    throw std::logic_error{"no record is rejected"};
  }

  std::vector<channel*> channels();
  std::unique_ptr<detail::task_work> make_work(const detail::stage_shape& shape);
  void ask_kafka(std::function<expected<void>()> request, detail::completion then);
  void report(detail::source_event next);
  void receive(detail::envelope message);
  void open(const detail::source_commands::start& wanted);
  void drain_queues(std::uint64_t round);
  void carry_out(const detail::source_command& next);
  void read(const topic_partition& source, model_partition& from);

  model_world* world_;
  std::uint64_t id_;
  std::shared_ptr<detail::region_state> state_;
  detail::region_machine machine_;
  detail::instant due_;
  std::uint32_t workers_ = 1;
  std::shared_ptr<detail::node_state> node_ = std::make_shared<detail::node_state>();
  std::map<detail::task_id, task> tasks_;
  std::map<std::pair<detail::task_id, detail::task_id>, channel> edges_;
  channel commands_;
  channel events_;
  channel store_requests_;
  channel store_answers_;
  channel background_requests_;
  channel background_answers_;
  channel kafka_requests_;
  channel kafka_answers_;
  std::map<topic_partition, model_partition> held_;
  const channel* delayed_ = nullptr;
  detail::instant delayed_until_;
  bool is_draining_ = false;
  bool is_told_to_drain_ = false; ///< What `is_draining_` will be once the commands are carried out.
  std::size_t in_flight_ = 0;
  std::uint64_t producer_ = 0;
  std::uint64_t serial_ = 0;
};

} // namespace weir::test
