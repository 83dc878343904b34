// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <caf/actor_cast.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/detail/stringification_inspector.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <caf/type_id.hpp>
#include <caf/typed_actor.hpp>

// Every difference between CAF 0.17 and 1.x is in this file or its source. CAF_VERSION cannot tell them apart.
#if CAF_MAJOR_VERSION >= 1
#include <caf/anon_mail.hpp>
#include <caf/init_global_meta_objects.hpp>
#else
#include <caf/meta/load_callback.hpp>
#include <caf/meta/save_callback.hpp>
#endif

#include <chrono>
#include <tuple>

#if CAF_MAJOR_VERSION >= 1
CAF_ERROR_CODE_ENUM(weir::errc)
#endif

namespace weir::detail::seam {

/// One entry of a `caf::typed_actor`'s interface, in the spelling of the CAF in use.
#if CAF_MAJOR_VERSION >= 1
template <class Reply, class Request>
using signature = caf::result<Reply>(Request);
#else
template <class Reply, class Request>
using signature = typename caf::replies_to<Request>::template with<Reply>;
#endif

inline void select_work_sharing(caf::actor_system_config& config) {
#if CAF_MAJOR_VERSION >= 1
  config.set("caf.scheduler.policy", "sharing");
#else
  config.set("scheduler.policy", caf::atom("sharing"));
#endif
}

template <class Block>
void add_type_ids([[maybe_unused]] caf::actor_system_config& config) {
#if CAF_MAJOR_VERSION >= 1
  caf::core::init_global_meta_objects();
  caf::init_global_meta_objects<Block>();
#else
  config.add_message_types<Block>();
#endif
}

/// CAF 0.17 inspects enums by itself, and an overload for one would be ambiguous.
template <class Inspector>
concept enum_inspector = CAF_MAJOR_VERSION >= 1;

/// Inspects an object as pairs of a name and a member.
template <class Inspector, class Object, class... Members>
auto fields(Inspector& f, [[maybe_unused]] Object& object, std::pair<const char*, Members*>... members) {
#if CAF_MAJOR_VERSION >= 1
  return f.object(object).fields(f.field(members.first, *members.second)...);
#else
  return f(*members.second...);
#endif
}

/// Whether the inspector makes text for a log or an error.
template <class Inspector>
inline constexpr bool is_printer = std::is_same_v<Inspector, caf::detail::stringification_inspector>;

/// Like `fields`, but CAF's logs and `to_string` get none of the members.
template <class Inspector, class Object, class... Members>
auto secret_fields(Inspector& f, Object& object, [[maybe_unused]] std::pair<const char*, Members*>... members) {
  if constexpr (is_printer<Inspector>)
    return fields(f, object);
  else
    return fields(f, object, members...);
}

/// Inspects an object as one value. `set` takes such a value, and returns whether it is valid.
template <class Inspector, class Get, class Set>
auto converted(Inspector& f, Get get, Set set) {
#if CAF_MAJOR_VERSION >= 1
  return f.apply(get, [&set](decltype(get()) value) -> bool { return set(value); });
#else
  auto value = get();
  return f(value, caf::meta::load_callback([&]() -> caf::error {
             return set(value) ? caf::error{} : caf::make_error(caf::sec::invalid_argument);
           }));
#endif
}

/// In CAF 0.17, `inspect` passes names and callbacks among the members.
#if CAF_MAJOR_VERSION >= 1
template <class T>
inline constexpr bool is_annotation = false;
#else
template <class T>
inline constexpr bool is_annotation = std::is_base_of_v<caf::meta::annotation, T>;
#endif

/// Runs an annotation that is a load or save callback, and returns whether it succeeded.
template <bool Loads, class Annotation>
bool run_annotation([[maybe_unused]] Annotation& given) {
#if CAF_MAJOR_VERSION < 1
  if constexpr (requires { given.fun(); })
    if (Loads == std::is_same_v<Annotation, caf::meta::load_callback_t<decltype(given.fun)>>)
      return !given.fun();
#endif
  return true;
}

/// Whether actors can send the block's types. CAF 0.17 needs them registered only for other nodes.
template <class Block>
bool is_usable() {
#if CAF_MAJOR_VERSION >= 1
  return caf::query_type_id(caf::type_name_by_id_v<Block::begin>) == Block::begin;
#else
  return true;
#endif
}

template <class Code>
caf::error make_error(Code code, std::string message) {
#if CAF_MAJOR_VERSION >= 1
  return {code, std::move(message)};
#else
  return {static_cast<std::uint8_t>(code), caf::atom("weir"), caf::make_message(std::move(message))};
#endif
}

template <class Code>
bool has_category(const caf::error& reason) {
#if CAF_MAJOR_VERSION >= 1
  return reason.category() == caf::type_id_v<Code>;
#else
  return reason.category() == caf::atom("weir");
#endif
}

inline std::string render([[maybe_unused]] const caf::actor_system& system, const caf::error& reason) {
#if CAF_MAJOR_VERSION >= 1
  return to_string(reason);
#else
  return system.render(reason);
#endif
}

/// Whether a request failed only because its reply was empty.
inline bool is_empty_reply(const caf::error& reason) {
  if (reason != caf::sec::unexpected_response)
    return false;
  const auto& context = reason.context();
  return context.empty() || (context.match_elements<caf::message>() && context.get_as<caf::message>(0).empty());
}

/// Whether a request failed only because its reply was a `Reply`.
template <class Reply>
bool is_reply(const caf::error& reason) {
  if (reason != caf::sec::unexpected_response)
    return false;
  const auto& context = reason.context();
  return context.match_elements<Reply>() ||
         (context.match_elements<caf::message>() && context.get_as<caf::message>(0).template match_elements<Reply>());
}

/// Whether a request failed because its receiver has ended or, in CAF 1.x, has dropped its promise.
inline bool is_abandoned(const caf::error& reason) {
#if CAF_MAJOR_VERSION >= 1
  if (reason == caf::sec::broken_promise)
    return true;
#endif
  return reason == caf::sec::request_receiver_down;
}

/// Whether a local actor has called `quit`, or has ended. Any thread may ask.
inline bool is_ending(const caf::actor_addr& address) {
  const auto alive = caf::actor_cast<caf::strong_actor_ptr>(address);
  return !alive ||
         alive->get()->getf(caf::abstract_actor::is_shutting_down_flag | caf::abstract_actor::is_terminated_flag);
}

/// Gives the full name of one of CAF's own options, such as `openssl.key`.
inline std::string option_name(const std::string& name) {
  return CAF_MAJOR_VERSION >= 1 ? "caf." + name : name;
}

template <class Module>
void load_module(caf::actor_system_config& config) {
#if CAF_MAJOR_VERSION >= 1
  caf::core::init_global_meta_objects();
  Module::init_global_meta_objects();
#endif
  config.load<Module>();
}

/// In CAF 0.17 the middleman's broker keeps its mailbox when it ends, and a detached actor's thread lasts while
/// anything refers to the actor. A last message from one would keep the system's destructor waiting for ever. This
/// prevents that for all actors of `system`. It may be called any number of times.
void close_broker_at_end(caf::actor_system& system);

/// CAF 0.17 makes a node's id of the machine's hardware and the process id, which containers on one host share. This
/// gives the actor system a random one, as CAF 1.x does.
void use_random_node_id(caf::actor_system_config& config);

/// Gives one of the options of CAF's OpenSSL module: `certificate`, `key`, `passphrase`, `cafile` or `capath`.
std::string openssl_option(const caf::actor_system_config& config, const std::string& name);

/// The broker that speaks CAF's protocol to other nodes.
caf::actor protocol_broker(caf::actor_system& system);

/// Whether CAF's OpenSSL module checks its peers. Without a certificate it accepts anybody.
inline bool has_certificate(const caf::actor_system_config& config) {
  return !openssl_option(config, "certificate").empty();
}

/// Refuses messages that the actor has no handler for, without printing them to standard output. An error that answers
/// no request is dropped: it is another actor's refusal of a reply, and by default it would end this one.
inline void refuse_others(caf::event_based_actor* self) {
  // CAF 1.x deprecates these for handlers in the behaviour, which CAF 0.17 does not have.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  self->set_default_handler(caf::drop);
  self->set_error_handler([](caf::error& /*bounced*/) {});
#pragma GCC diagnostic pop
}

/// Sends the empty reply, unless the message was a plain `send`, whose sender could only refuse it.
inline void deliver_empty(caf::response_promise& promise) {
  if (CAF_MAJOR_VERSION >= 1 || !promise.async()) // CAF 1.x drops it by itself, but reports a promise that is left.
    promise.deliver(caf::unit);
}

template <class Actor>
auto& state_of(Actor* self) {
#if CAF_MAJOR_VERSION >= 1
  return self->state();
#else
  return self->state;
#endif
}

template <class Self, class Handle, class Message>
void send(Self& self, const Handle& to, Message message) {
#if CAF_MAJOR_VERSION >= 1
  self->mail(std::move(message)).send(to);
#else
  self->send(to, std::move(message));
#endif
}

template <class Handle, class Message>
void send_anonymously(const Handle& to, Message message) {
#if CAF_MAJOR_VERSION >= 1
  caf::anon_mail(std::move(message)).send(to);
#else
  caf::anon_send(to, std::move(message));
#endif
}

template <class Message>
void send_later(caf::event_based_actor* self, std::chrono::nanoseconds delay, Message message) {
#if CAF_MAJOR_VERSION >= 1
  self->mail(std::move(message)).delay(delay).send(self);
#else
  self->scheduled_send(self, self->clock().now() + delay, std::move(message));
#endif
}

/// Sends a request. `timeout` is a duration, or `caf::infinite`.
template <class Self, class Handle, class Timeout, class... Parts>
auto request(Self& self, const Handle& to, Timeout timeout, Parts... message) {
#if CAF_MAJOR_VERSION >= 1
  return self->mail(std::move(message)...).request(to, timeout);
#else
  return self->request(to, timeout, std::move(message)...);
#endif
}

/// Calls `on_down(address, reason)` when `other` ends. All of one actor's calls must pass the same function.
template <class Function>
void monitor(caf::event_based_actor* self, const caf::actor& other, const Function& on_down) {
#if CAF_MAJOR_VERSION >= 1
  self->monitor(other, [on_down, address = other.address()](const caf::error& reason) { on_down(address, reason); });
#else
  self->set_down_handler([on_down](caf::down_msg& down) { on_down(down.source, down.reason); });
  self->monitor(other);
#endif
}

} // namespace weir::detail::seam
