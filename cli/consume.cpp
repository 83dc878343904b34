// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "consume_choices.hpp"
#include "descriptors.hpp"
#include "node.hpp"
#include "output.hpp"
#include "printer.hpp"
#include "progress.hpp"
#include "registry_reading.hpp"
#include "stdin_control.hpp"
#include "stop_watch.hpp"

#include <weir/actors/consumer.hpp>
#include <weir/actors/monitor.hpp>
#include <weir/config/values.hpp>

#include <caf/all.hpp>
#include <spdlog/spdlog.h>

CAF_BEGIN_TYPE_ID_BLOCK(weir_cli, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(weir_cli, (weir::cli::field_batch))
CAF_END_TYPE_ID_BLOCK(weir_cli)

namespace weir::cli {

namespace {

constexpr std::chrono::seconds stop_timeout{15};

expected<std::shared_ptr<monitor>> serve_metrics(const consume_command& command, const consumer_base& source) {
  if (!command.metrics_listen)
    return nullptr;
  auto watcher = std::make_shared<monitor>(
      monitor_options{.stuck_after = command.stuck_after.value_or(monitor_options{}.stuck_after)});
  return watcher->watch(source)
      .and_then([&] { return watcher->listen(*command.metrics_listen); })
      .map([&](std::uint16_t port) {
        spdlog::info("serving metrics on port {}", port);
        return watcher;
      });
}

/// Extends the error about a malformed record by the flags that get past that record.
error add_advice(error reason) {
  reason.message = without_interceptor(std::move(reason.message));
  if (reason.code == errc::malformed_record)
    reason.message += "; check --key-type and --value-type, or give --dead-letter-topic TOPIC or --on-malformed drop";
  return reason;
}

/// Runs the consumer to its end. It returns only after the actor that uses `output` has ended too.
expected<consumer_status> consume(const consume_command& command, printer& output) {
  stop_watch watch;
  node_config config;
  register_block<caf::id_block::weir_cli>(config);
  if (const auto loaded = command.control_listen ? use_network(config, command.control_tls) : expected<void>{}; !loaded)
    return fail(loaded.error());
  caf::actor_system system{config};
  auto options = command.options;
  const auto as_json = read_through_registry(command, options);
  if (!as_json)
    return fail(as_json.error());
  output.embed_json(as_json->key, as_json->value);
  if (const auto chosen = choose_records(command, options); !chosen)
    return fail(chosen.error());
  options.ack_timeout = longest_duration;  // A pager may take its time. A retry would only print lines twice.
  std::array<field_decoder, 2> decoders{}; // The properties may name the types, and spawning reads those.
  const auto consumer = spawn_consumer<field, field>(system, options, {std::ref(decoders[0]), std::ref(decoders[1])});
  if (!consumer)
    return fail(consumer.error());
  decoders[0] = decoder_for(command.key_type, consumer->configuration().key_codec);
  decoders[1] = decoder_for(command.value_type, consumer->configuration().value_codec);
  output.expect_types(decoders[0], decoders[1]);
  // With a group, a record may be committed only once the reader of the pipe has taken its line.
  if (!options.no_commit && find_setting(consumer->configuration(), "group.id"))
    output.await_reader();
  const auto port =
      command.control_listen ? publish(consumer->actor(), *command.control_listen, command.control_allow) : 0;
  if (!port)
    return fail(port.error());
  const auto metrics = serve_metrics(command, *consumer);
  if (!metrics)
    return fail(metrics.error());
  std::optional<progress> shown;
  const auto count = options.filter ? std::nullopt : command.count; // The progress counts the records that are read.
  if ((options.until_end || count) && isatty(STDERR_FILENO) == 1)
    shown.emplace(*consumer, count);
  const bool shares_terminal = shown && command.format != output_format::none && isatty(STDOUT_FILENO) == 1;

  watch.on_stop([&] {
    output.stop();
    consumer->request_stop(stop_timeout);
  });
  const auto receiver = system.spawn<caf::detached>([&]() -> caf::behavior {
    return {[&](const field_batch& records) {
      const auto hidden = shares_terminal ? shown->hide() : std::unique_lock<std::mutex>{};
      if (!output.print(records))
        consumer->request_stop(stop_timeout);
    }};
  });
  consumer->deliver_to(receiver);
  if (command.control_listen)
    spdlog::info("listening for commands on port {}", *port);
  auto input = command.control_stdin ? std::make_unique<stdin_control>(*consumer) : nullptr;
  const auto outcome = consumer->wait();
  input.reset();
  output.stop();
  const caf::scoped_actor self{system};
  self->send_exit(receiver, caf::exit_reason::user_shutdown);
  self->wait_for(receiver);
  watch.on_stop([] {});
  return outcome.map([&] { return consumer->status(); });
}

} // namespace

expected<void> run(const consume_command& command) {
  // With standard output closed, the next file that is opened would take its place, and get the records.
  if (is_closed(STDOUT_FILENO))
    return fail(errc::actor_failed, "standard output is closed");
  if (command.control_stdin && is_closed(STDIN_FILENO))
    return fail(errc::invalid_option, "--control-stdin needs standard input, which is closed");
  const auto json = json_writer::make(command.renames);
  if (!json)
    return fail(json.error());
  printer output{command, *json};
  const auto status = consume(command, output);
  if (!output.outcome())
    return output.outcome();
  if (!status)
    return fail(add_advice(status.error()));
  const auto& counters = status->counters;
  const auto summary =
      fmt::format("{}; {} malformed, {} skipped", output.summary(), counters.malformed, counters.skipped);
  if (command.format == output_format::none)
    return print(summary + '\n');
  if (counters.malformed + counters.skipped > 0)
    spdlog::warn(summary);
  return {};
}

} // namespace weir::cli
