// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/crew.hpp>

#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/errand.hpp>
#include <weir/actors/detail/shell.hpp>
#include <weir/runtime/region/gate.hpp>

namespace weir::detail {

namespace {

class member_state {
public:
  member_state(caf::event_based_actor* self, member_id id, std::unique_ptr<member_work> work,
               receipt::policy source_policy, post_function post, std::shared_ptr<std::atomic<bool>> is_dismissed)
      : self_{self}, work_{std::move(work)}, gate_{id, *work_, std::move(source_policy), std::move(post)},
        is_dismissed_{std::move(is_dismissed)}, alarm_{self, bell_} {}

  caf::behavior make_behavior() {
    return {[this](const errand_message& message) { turn(errand_as<envelope>(message)); },
            [this](wake) { turn(nullptr); }};
  }

private:
  void turn(envelope* next) {
    bell_.rearm();
    try {
      if (next && !*is_dismissed_)
        gate_.take(std::move(*next));
      if (!*is_dismissed_)
        alarm_.set(gate_.step(std::chrono::steady_clock::now()));
    } catch (const std::exception& thrown) {
      crash(thrown.what());
    } catch (...) {
      crash("something that is no std::exception");
    }
    if (*is_dismissed_)
      self_->quit();
  }

  void crash(const std::string& what) {
    gate_.report({{errc::actor_failed, "it threw: " + what}});
    self_->quit();
  }

  caf::event_based_actor* self_;
  std::unique_ptr<member_work> work_;
  gate gate_;
  std::shared_ptr<std::atomic<bool>> is_dismissed_;
  doorbell bell_;
  wake_alarm alarm_;
};

} // namespace

crew::crew(caf::event_based_actor* owner, std::shared_ptr<const region_graph> graph, post_function post)
    : owner_{owner}, graph_{std::move(graph)}, post_{std::move(post)} {}

void crew::enlist(member_id member, region_epoch epoch, std::uint32_t key_groups,
                  const receipt::policy& source_policy) {
  if (std::exchange(epoch_, epoch) != epoch || !is_dismissed_) {
    dismiss();
    is_dismissed_ = std::make_shared<std::atomic<bool>>(false);
  }
  const auto& body = std::get<handler_stage>(graph_->stages.at(member.stage).body);
  const post_function post = back_at<envelope>(owner_, [post = post_, is_dismissed = is_dismissed_](envelope next) {
    if (!*is_dismissed)
      post(std::move(next));
  });
  auto& system = owner_->system();
  auto work = body.make(key_groups);
  members_[member] =
      body.blocks ? spawn_shell<member_state>(system, member, std::move(work), source_policy, post, is_dismissed_)
                  : spawn_shell<member_state, caf::no_spawn_options>(system, member, std::move(work), source_policy,
                                                                     post, is_dismissed_);
}

void crew::dismiss() {
  if (const auto flag = std::exchange(is_dismissed_, nullptr))
    *flag = true;
  for (const auto& [member, handle] : std::exchange(members_, {}))
    seam::send_anonymously(handle, errand_message{});
}

bool crew::deliver(envelope& message) {
  const auto found = members_.find(message.to);
  if (found == members_.end())
    return false;
  seam::send_anonymously(found->second, make_errand(std::move(message)));
  return true;
}

bool is_remote_member(const region_graph& graph, const topology& shape, member_id member) {
  const auto is_sound = [&shape](const stage_shape& next) {
    return next.workers > 0 && next.workers <= most_workers * most_workers &&
           std::ranges::all_of(next.inputs, [&shape](std::uint32_t input) { return input < shape.stages.size(); });
  };
  return member.stage < std::min(graph.stages.size(), shape.stages.size()) && is_remote(graph.stages[member.stage]) &&
         shape.key_groups > 0 && shape.key_groups <= 4096 && std::ranges::all_of(shape.stages, is_sound);
}

} // namespace weir::detail
