// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/consumer_base.hpp>

#include <weir/actors/control/control_actor.hpp>
#include <weir/actors/detail/blocking_request.hpp>
#include <weir/actors/detail/config_section.hpp>
#include <weir/actors/region/region_plan.hpp>
#include <weir/actors/region/task_planning.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/runtime/control/reply.hpp>

#include <stdexcept>

namespace weir {

using namespace detail;

namespace {

void compare_codec(settings& options, const char* part, const sourced& named, std::string_view in_use) {
  if (!named.value.empty() && !in_use.empty() && named.value != in_use)
    options.warnings.push_back(named.origin + ": " + part + ".deserializer stands for " + named.value +
                               ", but the consumer's C++ type wins, which is read as " + std::string{in_use});
}

/// Interceptors may change the bytes that a codec gets, so with any of them the poller cannot look ahead.
expected<settings> attach_codecs(settings options, const codec_hooks& hooks) {
  if (options.interceptors.empty())
    std::ranges::copy_if(hooks, std::back_inserter(options.look_aheads),
                         [](const codec_hook& next) { return next.use == codec_use::reads; });
  return check_codecs(hooks, codec_use::reads, options.codecs.get())
      .and_then([&] { return check_codecs(hooks, codec_use::derives); })
      .map([&] { return std::move(options); });
}

template <class Reply, class Request>
expected<Reply> ask_control(const caf::actor& control, Request request) {
  return ask_and_wait<Reply>(control_ref{control}, std::move(request), "the consumer has ended");
}

/// Spawns a detached actor that has one message handler, and ends with the consumer.
caf::actor spawn_companion(const caf::actor& control, auto handler) {
  return control.home_system().spawn<caf::detached>(
      [handler = std::move(handler)](caf::event_based_actor* self, const caf::actor_addr& address) -> caf::behavior {
        const auto watched = caf::actor_cast<caf::actor>(address);
        if (!watched)
          return {};
        seam::monitor(self, watched, [self](const caf::actor_addr&, const caf::error&) { self->quit(); });
        return {handler};
      },
      control.address());
}

/// The guard of the consumer whose `on_assignment` function this thread runs, or null.
thread_local const handler_guard* listening_for = nullptr;

/// Whether a command waits for the batches in flight, and so would wait for a function that gives it.
bool needs_drain(const command& wanted) {
  return std::visit(
      []<class Request>(const Request&) {
        return one_of<Request, unsubscribe_request, unassign_request, update_brokers_request,
                      update_credentials_request, checkpoint_request>;
      },
      wanted);
}

expected<void> refuse_own_function(const std::string& call, const std::string& advice) {
  return fail(errc::invalid_command, call + " would wait for the consumer's own function that calls it; " + advice);
}

expected<start_offsets> call_listener(const assignment_listener& listener, handler_guard& guard,
                                      const assignment_event& event) try {
  listening_for = &guard;
  const handler_guard::call running{guard};
  return running.is_admitted() ? listener(event) : fail(errc::stopped, "its consumer is destroyed");
} catch (const std::exception& thrown) {
  return fail(errc::actor_failed, std::string{"it threw: "} + thrown.what());
} catch (...) {
  return fail(errc::actor_failed, "it threw something that is no std::exception");
}

caf::actor spawn_listener(const caf::actor& control, const assignment_listener& listener, const shared_guard& guard) {
  return spawn_companion(control, [listener, guard](const assignment_event& event) -> caf::result<start_offsets> {
    auto answer = call_listener(listener, *guard, event);
    if (!answer)
      return to_caf(answer.error());
    return std::move(*answer);
  });
}

} // namespace

consumer_base::~consumer_base() {
  if (!control_)
    return;
  request_stop();
  // A handler that destroys its own consumer cannot wait for the stop, because the stop waits for that handler.
  if (guard_->needs_drain() && !guard_->is_inside_call())
    ending_.wait();
  guard_->close();
}

expected<void> consumer_base::launch(caf::actor_system& system, const consumer_options& options,
                                     std::string_view key_codec, std::string_view value_codec,
                                     const region_graph* graph, const codec_hooks& hooks) {
  if (graph && options.on_assignment)
    return fail(errc::invalid_option,
                "on_assignment: a region keeps its own offsets, so it takes no listener; an actor "
                "that is one of its stages hears of each change");
  auto guarded = options;
  if (graph && options.topics.empty() && options.pattern.empty())
    guarded.topics = source_topics(*graph);
  guard_function(guarded.token_provider, guard_);
  guarded.on_assignment = {}; // Only the listener's actor needs the function.
  return require_types()
      .and_then([&] { return read_section(system.config(), options.config_section); })
      .and_then([&](sourced_map section) { return settle_options(guarded, std::move(section)); })
      .and_then([&](settings checked) { return attach_codecs(std::move(checked), graph ? graph->hooks : hooks); })
      .and_then([&](settings checked) {
        guard_interceptors(checked.interceptors, guard_);
        compare_codec(checked, "key", checked.loaded.key_codec, key_codec);
        compare_codec(checked, "value", checked.loaded.value_codec, value_codec);
        const auto region = graph ? plan_region(*graph, checked) : std::shared_ptr<const region_plan>{};
        configuration_ = describe_configuration(checked, client_role::consumer);
        state_ = region && *region ? (*region)->state : nullptr;
        return region.and_then([&](const auto& plan) { return prepare_pollers(checked, plan); });
      })
      .map([&](std::vector<poller_parts> pollers) {
        control_ = spawn_control(system, std::move(pollers), ending_).actor();
        if (graph || options.on_assignment)
          guard_->require_drain();
        if (options.on_assignment)
          attach_listener(spawn_listener(control_, options.on_assignment, guard_));
        has_listener_function_ = static_cast<bool>(options.on_assignment);
      });
}

void consumer_base::attach(std::vector<caf::actor> receivers, batch_wrapper wrap) const {
  for (const auto& next : receivers)
    if (!next || &next.home_system() != &control_.home_system() || next.node() != control_.node())
      throw std::invalid_argument{"weir: a receiver must be an actor of the consumer's own actor system"};
  control_ref{control_}.send(attach_receivers{std::move(receivers), std::move(wrap)});
}

void consumer_base::attach_function(std::function<void(const packed_batch&)> handler) const {
  guard_->require_drain();
  const auto on_batch = [handler = std::move(handler), guard = guard_](const packed_batch& batch) {
    if (const handler_guard::call running{*guard}; running.is_admitted())
      handler(batch);
    else
      batch.ack_state->note({batch.records->first(), failure_cause::deferred, {}});
  };
  attach({spawn_companion(control_, on_batch)}, as_packed);
}

void consumer_base::attach_listener(const caf::actor& listener) const {
  if (has_listener_function_)
    throw std::invalid_argument{"weir: a consumer has one listener, and this one's options give it in on_assignment"};
  control_ref{control_}.send(detail::attach_listener{listener});
}

expected<void> consumer_base::commit(std::chrono::milliseconds timeout) const {
  const auto outcome = ask_control<void>(control_, commit_request{timeout});
  // The actors had ended, or did so meanwhile, so their last commit is the answer.
  return outcome || outcome.error().code == errc::commit_failed ? outcome : wait();
}

void consumer_base::request_commit() const {
  control_ref{control_}.send(commit_request{});
}

expected<void> consumer_base::stop(std::chrono::milliseconds timeout) const {
  request_stop(timeout);
  return wait();
}

void consumer_base::request_stop(std::chrono::milliseconds timeout) const {
  control_ref{control_}.send(stop_request{timeout});
}

expected<void> consumer_base::wait() const {
  if (guard_->is_inside_call() && ending_.wait_for(std::chrono::seconds{}) != std::future_status::ready)
    return refuse_own_function("stop or wait", "use request_stop there, and wait on another thread");
  return std::shared_future{ending_}.get().outcome;
}

consumer_status consumer_base::status() const {
  const auto current = ask_control<consumer_status>(control_, status_request{});
  return current ? *current : std::shared_future{ending_}.get().status;
}

expected<void> consumer_base::pause(partition_list targets) const {
  return apply(pause_request{std::move(targets)});
}

expected<void> consumer_base::resume(partition_list targets) const {
  return apply(resume_request{std::move(targets)});
}

expected<void> consumer_base::seek(topic_partition target, place to) const {
  return apply(seek_request{{{std::move(target), to}}});
}

expected<void> consumer_base::seek(topic_partition target, offset to) const {
  return seek(std::move(target), place::at(to));
}

expected<void> consumer_base::subscribe(std::vector<std::string> topics) const {
  return apply(subscribe_request{std::move(topics)});
}

expected<void> consumer_base::unsubscribe(std::vector<std::string> topics) const {
  return apply(unsubscribe_request{std::move(topics)});
}

expected<void> consumer_base::apply(const command& wanted) const {
  if (guard_->is_inside_call() && needs_drain(wanted))
    return refuse_own_function("this command", "give it from another thread");
  if (listening_for == guard_.get() && std::holds_alternative<seek_request>(wanted))
    return refuse_own_function("seek", "return start_offsets from on_assignment instead");
  return std::visit([this](const auto& one) { return ask_control<void>(control_, one); }, wanted);
}

json_reply consumer_base::apply_json(std::string text) const {
  const auto answer = ask_control<json_reply>(control_, json_request{std::move(text)});
  return answer ? *answer : to_json_reply(fail(answer.error()));
}

expected<broker_list> consumer_base::brokers() const {
  return ask_control<broker_list>(control_, brokers_request{});
}

} // namespace weir
