// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/runtime/pool/scheduler.hpp>

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// One partition in a pool whose nodes answer in any order, fail records, and are lost.
class pool_history final : private pool_effects {
public:
  explicit pool_history(std::uint32_t seed)
      : random_{seed}, order_{static_cast<pool_order>(seed % 3)},
        pool_{{.order = order_, .max_losses = 1000}, true, *this} {}

  void run() {
    for (int step = 0; derived_.size() < total; ++step) {
      BOOST_REQUIRE(step < 100'000);
      if (const auto choice = random_() % 20; choice < 3 && admitted_ < total)
        admit();
      else if (choice == 3 && nodes_.size() < 3)
        pool_.add_node(*nodes_.insert(node_id{++serial_}).first, "node", 2, true);
      else if (choice == 4 && !nodes_.empty() && random_() % 4 == 0)
        lose(*nodes_.begin());
      else if (!held_.empty())
        answer();
      pool_.step(now_ += 20ms);
    }
    BOOST_REQUIRE(derived_ == range(0, total));
  }

private:
  static constexpr std::int64_t total = 60;

  [[nodiscard]] std::int64_t key_queue_of(std::int64_t position) const {
    if (order_ == pool_order::none)
      return position;
    return order_ == pool_order::key ? position % 7 : 0;
  }

  void admit() {
    const auto records = std::make_shared<record_block>();
    for (const auto end = admitted_ + 10; admitted_ < end; ++admitted_)
      records->append({{admitted_}, -1, std::to_string(admitted_ % 7), "v", {}});
    pool_.admit(++serial_, {{"t", 0}, {}, 0, records, ack_state_}, now_);
  }

  void lose(node_id node) {
    nodes_.erase(node);
    pool_.lose_node(node, random_() % 2 == 0, now_);
  }

  /// For a node that is lost, another one claims to have done everything.
  void answer() {
    const auto chosen = held_.begin() + static_cast<std::ptrdiff_t>(random_() % held_.size());
    const auto [node, work] = *chosen;
    held_.erase(chosen);
    const auto handler = [this, counts = nodes_.contains(node)](const packed_batch& sub_batch, const auto& /*begin*/) {
      return counts ? handle(sub_batch) : record_block{};
    };
    if (auto result = handle_work_request(work, handler, [] { return true; }); nodes_.contains(node))
      pool_.receive(node, {{std::move(result)}}, now_);
    else if (!nodes_.empty())
      pool_.receive(*nodes_.begin(), {{std::move(result)}}, now_);
  }

  record_block handle(const packed_batch& sub_batch) {
    record_block derived;
    for (const auto position : offsets_of(sub_batch)) {
      if (random_() % 15 == 0) {
        sub_batch.ack_state->note({{position}, failure_cause::failed, "bad luck"});
        break;
      }
      BOOST_REQUIRE(std::exchange(after_[key_queue_of(position)], position + 1) <= position);
      derived.append({{static_cast<std::int64_t>(derived.size())}, -1, {}, "v", {}});
    }
    return derived;
  }

  void log(severity /*level*/, const std::string& /*line*/) override {}
  void evict(node_id /*node*/, const std::string& reason) override { BOOST_FAIL(reason); }
  void finish(std::uint64_t /*id*/, packed_batch derived) override { derived_ = derived_ + offsets_of(derived); }

  void replace_worker(std::uint64_t /*request*/, const std::string& reason) override { BOOST_FAIL(reason); }

  void send(node_id node, work_order order) override {
    BOOST_REQUIRE(nodes_.contains(node));
    for (auto& work : order.requests)
      held_.emplace_back(node, std::move(work));
    BOOST_REQUIRE(std::ranges::count(held_, node, &std::pair<node_id, work_request>::first) <= 8);
  }

  std::mt19937 random_;
  pool_order order_;
  scheduler pool_;
  std::shared_ptr<ack_state> ack_state_ = std::make_shared<ack_state>(ack_state::policy{});
  instant now_;
  std::uint64_t serial_ = 0;
  std::int64_t admitted_ = 0;
  std::set<node_id> nodes_;
  std::vector<std::pair<node_id, work_request>> held_;
  std::map<std::int64_t, std::int64_t> after_;
  offsets derived_;
};

} // namespace

BOOST_AUTO_TEST_SUITE(pool_scheduler)

BOOST_AUTO_TEST_CASE(order_and_credit_hold_and_each_result_comes_once_in_input_order) {
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    pool_history{seed}.run();
  }
}

BOOST_AUTO_TEST_CASE(only_a_quick_handler_or_a_distant_node_gets_requests_ahead) {
  const auto capacity = [](std::uint64_t handler_micros, double transit_micros) {
    worker_set nodes;
    nodes.add(node_id{1}, "remote", 8, true);
    for (int result = 0; result < 200; ++result) {
      nodes.note_calls(node_id{1}, 1, handler_micros);
      nodes.note_transit(node_id{1}, transit_micros);
    }
    return nodes.capacity();
  };
  BOOST_TEST(capacity(50'000, 200) == 8U);
  BOOST_TEST(capacity(50'000, 25'000) == 12U);
  BOOST_TEST(capacity(10, 200) == 16U);
}

BOOST_AUTO_TEST_CASE(a_suspect_goes_only_to_a_node_that_has_answered_since_the_loss) {
  worker_set nodes;
  nodes.add(node_id{1}, "local", 1, false);
  nodes.add(node_id{2}, "remote", 2, true);
  nodes.require_pings();
  BOOST_CHECK(!nodes.choose(request_kind::suspect, {}));
  const auto pinged = nodes.choose(request_kind::ping, {}).value();
  nodes.reserve(pinged, 1, request_kind::ping, {});
  nodes.release(pinged, 1, request_kind::ping);
  BOOST_CHECK(nodes.choose(request_kind::suspect, {}) == node_id{2});
  nodes.reserve(node_id{2}, 2, request_kind::suspect, {});
  BOOST_CHECK(!nodes.choose(request_kind::suspect, {}));
  nodes.remove(node_id{2});
  BOOST_CHECK(nodes.choose(request_kind::suspect, {}) == node_id{1});
}

BOOST_AUTO_TEST_SUITE_END()
