// SPDX-License-Identifier: Apache-2.0
// The client's side of the group protocol.
#include "model_clients.hpp"

#include <utility>

namespace weir::test::simulated {

namespace {

class model_member final : public detail::kafka::member {
public:
  model_member(world& shared, shared_client client)
      : world_{&shared}, client_{std::move(client)}, cluster_{make_model_cluster(shared, client_)} {}

  expected<void> subscribe(const std::vector<std::string>& topics) override {
    world_->notes.require(world_->is_subscribed() && topics.size() == 1, "a consumer subscribes without cause");
    world_->group.join(client_);
    return {};
  }

  expected<std::vector<assignment_event>> poll() override {
    auto events = std::exchange(client_->events, {});
    for (auto& event : events) {
      if (event.change == assignment_change::assigned) {
        granted_.insert(event.partitions.begin(), event.partitions.end());
      } else if (event.change == assignment_change::revoked) {
        revoking_ = event.partitions;
      } else {
        event.partitions.assign(granted_.begin(), granted_.end());
        granted_.clear();
        revoking_.reset();
        world_->group.join(client_);
      }
    }
    return events;
  }

  [[nodiscard]] bool has_events() const override { return !client_->events.empty(); }

  void release() override {
    const bool is_unclean = std::exchange(client_->has_reported_unclean_revocation, false);
    if (!revoking_)
      return;
    for (const auto& source : *revoking_) {
      world_->notes.count(is_unclean ? "a partition is handed over uncleanly" : "a partition is handed over cleanly");
      granted_.erase(source);
      if (is_unclean && world_->owns(*client_, source.partition))
        world_->note_unclean_end(source.partition);
    }
    revoking_.reset();
    world_->group.release(*client_);
  }

  void close() override {
    client_->is_closed = true;
    world_->time.wait([this] { return client_->is_dead; }, world_->time.between(0ms, 20ms));
    if (!client_->is_dead && world_->is_reachable()) {
      world_->group.leave(*client_);
      return;
    }
    constexpr auto session_timeout = 2s;
    world_->time.after(session_timeout, [shared = world_, client = client_] { shared->group.leave(*client); });
  }

  [[nodiscard]] detail::kafka::cluster cluster() override { return cluster_; }

private:
  world* world_;
  shared_client client_;
  detail::kafka::cluster cluster_;
  std::set<topic_partition> granted_;
  std::optional<partition_list> revoking_;
};

} // namespace

std::unique_ptr<detail::kafka::member> make_model_member(world& shared, shared_client client) {
  return std::make_unique<model_member>(shared, std::move(client));
}

} // namespace weir::test::simulated
