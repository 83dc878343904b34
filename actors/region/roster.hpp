// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/nodes/hub.hpp>
#include <weir/actors/region/crew.hpp>
#include <weir/actors/region/hook_work.hpp>
#include <weir/runtime/region/gate.hpp>
#include <weir/runtime/region/topic_work.hpp>

#include <deque>

namespace weir::detail {

/// Places a coordinator's members, and carries their envelopes: handlers run in a crew, here or on other nodes, and the
/// gates of the application's actors and of output topics run inside the coordinator.
class roster {
public:
  struct hooks {
    post_function receive; ///< What is for the coordinator.
    std::function<void(const fault&)> lose_member;
    std::function<void()> regroup;
    topic_work::send_function produce;
    std::function<void(const caf::actor&)> watch;
    std::function<void()> turn;
    topic_work::offset_function output_from;
  };

  roster(caf::event_based_actor* self, const region_plan& plan, const settings& consumer, hooks owner);
  roster(const roster&) = delete;
  roster& operator=(const roster&) = delete;
  ~roster() { dismiss(); }

  expected<topology> enlist(region_epoch epoch);
  void dismiss();

  void post(envelope message) { posted_.push_back(std::move(message)); }
  /// Delivers what has been posted. Returns whether there was any.
  bool flush();

  [[nodiscard]] std::size_t nodes() const { return peers_.size(); }

  /// An actor that is watched has ended.
  void note_end(const caf::actor_addr& address, const std::string& reason);

private:
  struct inner_member {
    std::unique_ptr<member_work> work;
    std::unique_ptr<gate> guard;
  };

  void route(envelope& message);
  void hear(const peer_event& event);
  [[nodiscard]] bool hosts_members(std::uint64_t session) const;

  std::shared_ptr<const region_graph> graph_;
  receipt::policy source_policy_;
  hooks owner_;
  crew crew_;
  std::map<member_id, inner_member> inner_;
  std::optional<hub_channel> channel_;
  std::map<std::uint64_t, peer> peers_;
  std::map<member_id, peer> remote_;
  region_epoch epoch_{}; ///< 0 between two epochs.
  std::deque<envelope> posted_;
};

} // namespace weir::detail
