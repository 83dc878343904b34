// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/type_ids.hpp>

#include <concepts>

namespace weir::detail {

/// Whether `Message` is in a message set.
template <class Message, class... Messages>
concept one_of = (std::same_as<Message, Messages> || ...);

/// Whether CAF knows the type. Any other message travels inside a `local_message`.
template <class Message>
concept has_type_id = requires { caf::type_id<Message>::value; };

template <class... Messages>
class self_ref;

/// A handle to one of Weir's own actors, whose type lists the messages that the actor handles. Sending any other does
/// not compile, and `spawn_actor` requires a handler for each. It converts to a handle with fewer messages.
///
/// `caf::typed_actor` would need a type id for every message. Most of these hold functions and never leave the process.
template <class... Messages>
class actor_ref {
public:
  using self_type = self_ref<Messages...>;

  actor_ref() = default;

  /// For an actor that the public API holds without its type. The caller knows that it handles `Messages`.
  explicit actor_ref(caf::actor untyped) : actor_{std::move(untyped)} {}

  template <class... Handled>
    requires(one_of<Messages, Handled...> && ...)
  actor_ref(const actor_ref<Handled...>& other) : actor_{other.actor()} {}

  explicit operator bool() const { return static_cast<bool>(actor_); }
  [[nodiscard]] const caf::actor& actor() const { return actor_; }

  /// Sends without a sender. Any thread may call it.
  template <one_of<Messages...> Message>
  void send(Message message) const {
    seam::send_anonymously(actor_, pack(std::move(message)));
  }

  template <one_of<Messages...> Message>
  void send_from(caf::event_based_actor* sender, Message message) const {
    seam::send(sender, actor_, pack(std::move(message)));
  }

  /// Returns CAF's handle for the reply. `timeout` is a duration, or `caf::infinite`.
  template <class Sender, class Timeout, one_of<Messages...> Message>
  [[nodiscard]] auto request(Sender& sender, Timeout timeout, Message message) const {
    return seam::request(sender, actor_, timeout, pack(std::move(message)));
  }

private:
  template <class Message>
  static auto pack(Message message) {
    if constexpr (has_type_id<Message>)
      return message;
    else
      return local_message::of(std::move(message));
  }

  caf::actor actor_;
};

/// An `actor_ref` that does not keep its actor alive.
template <class... Messages>
class weak_actor_ref {
public:
  explicit weak_actor_ref(const actor_ref<Messages...>& target) : address_{target.actor().address()} {}

  /// Does nothing if the actor is gone. Any thread may call it.
  template <one_of<Messages...> Message>
  void send(Message message) const {
    if (const actor_ref<Messages...> target{caf::actor_cast<caf::actor>(address_)})
      target.send(std::move(message));
  }

private:
  template <class...>
  friend class self_ref;

  explicit weak_actor_ref(caf::actor_addr address) : address_{std::move(address)} {}

  caf::actor_addr address_;
};

/// An actor's pointer to itself, with its message set. A class that works inside an actor takes a `self_ref` of the
/// messages that it makes the actor receive, so an actor that does not handle them cannot use the class.
template <class... Messages>
class self_ref {
public:
  explicit self_ref(caf::event_based_actor* self) : self_{self} {}

  template <class... Handled>
    requires(one_of<Messages, Handled...> && ...)
  self_ref(self_ref<Handled...> other) : self_{other} {}

  operator caf::event_based_actor*() const { return self_; }
  caf::event_based_actor* operator->() const { return self_; }

  [[nodiscard]] actor_ref<Messages...> ref() const {
    return actor_ref<Messages...>{caf::actor_cast<caf::actor>(self_)};
  }

  [[nodiscard]] weak_actor_ref<Messages...> weak_ref() const { return weak_actor_ref<Messages...>{self_->address()}; }

  /// Sends the actor a `wake` after `delay`. The timer keeps the actor alive until then.
  void wake_after(std::chrono::nanoseconds delay) const
    requires one_of<wake, Messages...>
  {
    seam::send_later(self_, delay, wake{});
  }

private:
  caf::event_based_actor* self_;
};

} // namespace weir::detail
