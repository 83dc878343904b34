// SPDX-License-Identifier: Apache-2.0
#pragma once

// Flows came with CAF 1.x. With CAF 0.17, this header is empty.
#if __has_include(<caf/flow/observable.hpp>)

#include <weir/actors/consumer.hpp>
#include <weir/actors/detail/flow_receiver.hpp>

#include <caf/flow/observable.hpp>
#include <caf/flow/op/cold.hpp>
#include <caf/scheduled_actor/flow.hpp>

#include <deque>

namespace weir {
namespace detail {

/// One observer of a consumer. Only its coordinator's thread touches it.
template <class Key, class Value>
class record_subscription final : public caf::flow::subscription::impl_base {
public:
  using observer = caf::flow::observer<record<Key, Value>>;

  record_subscription(caf::flow::coordinator* parent, observer out, const caf::actor& control,
                      std::shared_ptr<const codecs<Key, Value>> overrides)
      : parent_{parent}, out_{std::move(out)} {
    const auto on_own_thread = [home = caf::flow::coordinator_ptr{parent}, link = link_](auto action) {
      home->schedule_fn([link, action = std::move(action)] {
        if (const caf::intrusive_ptr<record_subscription> self{*link})
          action(*self);
      });
    };
    receiver_ = spawn_flow_receiver(
        control,
        [on_own_thread, overrides](const packed_batch& packed, std::function<void()> acknowledge) {
          on_own_thread([next = held_batch{{packed, overrides}, std::move(acknowledge)}](record_subscription& self) {
            self.held_.push_back(next);
            self.emit();
          });
        },
        [on_own_thread](const caf::error& reason) {
          on_own_thread([reason](record_subscription& self) { self.end(reason); });
        });
  }

  ~record_subscription() override { leave(); }

  caf::flow::coordinator* parent() const noexcept override { return parent_; }
  bool disposed() const noexcept override { return !out_; }

  void request(std::size_t count) override {
    if (std::exchange(demand_, demand_ + count) == 0 && !is_emitting_)
      parent_->delay_fn([self = caf::intrusive_ptr<record_subscription>{this}] { self->emit(); });
  }

private:
  struct held_batch {
    batch<Key, Value> records;
    std::function<void()> acknowledge;
    std::optional<typename batch<Key, Value>::iterator> position{};
  };

  void emit() {
    for (is_emitting_ = true; out_ && !held_.empty();) {
      auto& next = held_.front();
      auto& position = next.position ? *next.position : next.position.emplace(next.records.begin());
      if (position == next.records.end() || next.records.is_stale()) {
        next.acknowledge();
        held_.pop_front();
      } else if (demand_ > 0) {
        --demand_;
        out_.on_next(*position);
        ++position;
      } else {
        break;
      }
    }
    is_emitting_ = false;
    if (!out_)
      leave();
  }

  /// Ends the receiver. The records that were emitted count as done, and the consumer delivers the others again.
  void leave() {
    *link_ = nullptr;
    for (const auto& next : std::exchange(held_, {})) {
      if (!next.position || *next.position != next.records.end())
        next.records.retry_from(next.position ? (*next.position)->offset : offset{0});
      next.acknowledge();
    }
    if (receiver_)
      seam::send_anonymously(std::exchange(receiver_, nullptr), stop_request{});
  }

  void end(const caf::error& reason) {
    leave();
    if (out_ && reason)
      out_.on_error(reason);
    else if (out_)
      out_.on_complete();
  }

  void do_dispose(bool from_external) override {
    if (out_ && from_external)
      out_.on_error(caf::make_error(caf::sec::disposed));
    else if (out_)
      out_.release_later();
    if (!is_emitting_)
      leave();
  }

  caf::flow::coordinator* parent_;
  observer out_;
  std::shared_ptr<record_subscription*> link_ = std::make_shared<record_subscription*>(this);
  caf::actor receiver_;
  std::deque<held_batch> held_;
  std::size_t demand_ = 0;
  bool is_emitting_ = false;
};

/// The observable behind `observe`. Each subscription adds a receiver to the consumer.
template <class Key, class Value>
class record_source final : public caf::flow::op::cold<record<Key, Value>> {
public:
  record_source(caf::flow::coordinator* parent, const consumer<Key, Value>& source)
      : caf::flow::op::cold<record<Key, Value>>{parent}, control_{source.actor()},
        overrides_{source.guarded_overrides()} {}

  caf::disposable subscribe(caf::flow::observer<record<Key, Value>> out) override {
    auto added =
        this->parent()->add_child(std::in_place_type<record_subscription<Key, Value>>, out, control_, overrides_);
    this->parent()->watch(added->as_disposable());
    out.on_subscribe(caf::flow::subscription{added});
    return added->as_disposable();
  }

private:
  caf::actor control_;
  std::shared_ptr<const codecs<Key, Value>> overrides_;
};

} // namespace detail

/// The records of a consumer as a flow of the actor `self`. Each observer is a receiver, whose demand is its credit: a
/// record is done when `on_next` has returned, and without demand nothing is. The flow ends as the consumer does.
/// It needs CAF 1.x, and `<weir/actors/observable.hpp>`.
template <class Key, class Value>
caf::flow::observable<record<Key, Value>> observe(caf::flow::coordinator* self, const consumer<Key, Value>& source) {
  return self->add_child_hdl(std::in_place_type<detail::record_source<Key, Value>>, source);
}

} // namespace weir

#endif
