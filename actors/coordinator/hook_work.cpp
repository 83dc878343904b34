// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/coordinator/hook_work.hpp>

namespace weir::detail {

void hook_work::handle(const packed_batch& batch, std::size_t input, answer<record_block> then) {
  ask(stage_->wrap.at(input)(batch), "a batch", record_place{batch.source, batch.records->first()},
      [then = std::move(then), is_alone = batch.records->size() == 1](or_fault<void> outcome) {
        if (!outcome && !is_alone)
          outcome.error().is_exact = false;
        then(outcome.map([] { return record_block{}; }));
      });
}

void hook_work::drain(answer<void> then) {
  ask(caf::make_message(region_drain{}), "region_drain", std::nullopt, std::move(then));
}

void hook_work::capture(const offset_map& offsets, answer<stage_states> then) {
  seam::request(self_, actor_, caf::infinite, region_checkpoint{offsets})
      .then(
          [this, then, offsets, generation = generation_](const saved_states& saved) {
            stage_states changed;
            for (const auto& [source, bytes] : saved.states) {
              const auto held = held_.find(source);
              const bool is_stored = offsets.contains(source) || source == global_partition();
              if (generation != generation_ || held == held_.end() || held->second == bytes || !is_stored)
                continue;
              auto entries = std::make_shared<entry_list>();
              entries->add({state_key(id_, std::nullopt), tagged_value({}, bytes)});
              entries->growth = std::ssize(bytes) - (held->second ? std::ssize(*held->second) : 0);
              if (entries->bytes().size() > max_state_bytes) {
                then(tl::unexpected{
                    fault{{errc::actor_failed, "its state has more than 256 MiB"}, failure_class::lasting}});
                after_reply_();
                return;
              }
              held->second = bytes;
              changed[source] = std::move(entries);
            }
            then(std::move(changed));
            after_reply_();
          },
          [this, then](const caf::error& reason) {
            then(seam::is_empty_reply(reason) ? or_fault<stage_states>{}
                                              : tl::unexpected{explain("region_checkpoint", reason, std::nullopt)});
            after_reply_();
          });
}

void hook_work::restore(restoration given, answer<void> then) {
  if (given.is_whole) {
    ++generation_;
    id_ = given.stage;
    for (const auto& [source, state] : held_)
      given.dropped.push_back(source);
  }
  if (!actor_) {
    actor_ = stage_->make();
    if (!actor_ || actor_.address() == ended_ || actor_.node() != self_->node()) {
      then(tl::unexpected{
          fault{{errc::actor_failed,
                 "its actor has ended, or is not of this node; give deliver_to a function that spawns one"},
                failure_class::lasting}});
      return;
    }
    watch_(actor_);
  }
  region_reset request{std::move(given.dropped), std::move(given.offsets), {}};
  for (const auto& source : request.dropped)
    held_.erase(source);
  for (const auto& [source, next] : request.offsets)
    held_[source].reset();
  for (const auto& [source, checkpoint] : given.checkpoints) {
    std::string value;
    const auto exists = checkpoint->get(state_key(id_, std::nullopt), value);
    if (!exists) {
      then(tl::unexpected{fault{exists.error(), failure_class::outside}});
      return;
    }
    if (std::string_view bytes = value; *exists) {
      take_tag(bytes);
      held_[source] = request.states[source] = bytes;
    }
  }
  ask(caf::make_message(std::move(request)), "region_reset", std::nullopt, std::move(then));
}

bool hook_work::note_end(const caf::actor_addr& address) {
  if (!actor_ || actor_.address() != address)
    return false;
  ended_ = address;
  actor_ = nullptr;
  return true;
}

void hook_work::ask(caf::message request, const char* what, std::optional<record_place> place, answer<void> then) {
  const auto finish = [this, then = std::move(then)](const or_fault<void>& outcome) {
    then(outcome);
    after_reply_();
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
  seam::request(self_, actor_, caf::infinite, std::move(request))
      .then([finish] { finish({}); },
            [this, finish, what, place = std::move(place)](const caf::error& reason) {
              finish(seam::is_reply<delivery_report>(reason) ? or_fault<void>{}
                                                             : tl::unexpected{explain(what, reason, place)});
            });
}

fault hook_work::explain(const char* what, const caf::error& reason, std::optional<record_place> place) const {
  if (reason == caf::sec::unexpected_message || reason == caf::sec::unexpected_response)
    return {
        {errc::actor_failed, std::string{"its actor has no handler for "} + what + ", or replies with another type"},
        failure_class::lasting};
  // A request that an actor's end has bounced, or whose promise it has dropped, says nothing about its record.
  const bool is_own = place && reason != caf::sec::request_receiver_down &&
                      to_string(reason).find("broken_promise") == std::string::npos;
  auto cause = from_caf(self_->system(), reason);
  const auto kind = is_passing(cause.code) ? failure_class::outside : failure_class::task;
  return {
      {errc::actor_failed, std::string{what} + ": " + cause.message.substr(0, 1000)}, kind, std::move(place), is_own};
}

} // namespace weir::detail
