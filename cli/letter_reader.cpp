// SPDX-License-Identifier: Apache-2.0
#include "letter_reader.hpp"

#include "ignored_plugins.hpp"
#include "properties_file.hpp"

#include <weir/actors/consumer.hpp>
#include <weir/config/values.hpp>

#include <caf/all.hpp>

namespace weir::cli {

namespace {

/// Refuses offsets that come again, since it cannot be told whether they have the same letters.
expected<void> note_reached(const letter_batch& letters, offset& reached) {
  const auto& records = *detail::batch_access::packed(letters).records;
  if (records.first() < std::exchange(reached, records.last() + 1))
    return fail(errc::offset_out_of_range, "reading " + to_string(letters.source()) + " has gone back to offset " +
                                               std::to_string(records.first().value) +
                                               ", as it does when a log is truncated or replaced");
  return {};
}

} // namespace

expected<consumer_options> dead_letter_options(consumer_options options) {
  if (options.topics.empty())
    return fail(errc::invalid_option, "give the dead-letter topic with -t");
  // The group of a properties file is a service's, so only the command line can choose another.
  if (const auto given = options.properties.extract("group.id"); given && options.group_id.empty())
    options.group_id = given.mapped();
  options.group_id = options.group_id.empty() ? "weir-redrive" : options.group_id;
  options.until_end = true;
  options.max_in_flight = 1;
  options.interceptors = {keep_claims{}};
  options.ack_timeout = longest_duration;
  options.properties["auto.offset.reset"] = "earliest";
  options.properties["isolation.level"] = "read_committed"; // A region writes an aborted letter again.
  return keep_properties_file(options.properties_file).map([&] { return ignoring_plugins(options); });
}

expected<void> read_letters(caf::actor_system& system, consumer_options options, const offset_map& starts,
                            stop_watch& watch, const std::function<expected<void>(const letter_batch&)>& take) {
  options.no_commit = true;
  options.start_position = start_position::beginning;
  start_offsets given{starts};
  std::erase_if(given.offsets, [](const auto& start) { return start.second == no_offset; });
  // A poller that is started again goes on where the last one was.
  options.on_assignment = [given](const assignment_event&) mutable { return std::exchange(given, {}); };
  const auto source = spawn_consumer<std::string, std::string>(system, options);
  if (!source)
    return fail(source.error());
  watch.on_stop([&] { source->request_stop(); });
  if (watch.has_signal())
    source->request_stop();
  expected<void> outcome;
  auto reached = starts;
  const auto receiver = system.spawn<caf::detached>([&]() -> caf::behavior {
    return {[&](const letter_batch& letters) {
      if (outcome && starts.contains(letters.source())) // A partition that is newer than `starts` is the next run's.
        outcome = note_reached(letters, reached.at(letters.source())).and_then([&] { return take(letters); });
      if (!outcome)
        source->request_stop();
    }};
  });
  source->deliver_to(receiver);
  const auto consumed = source->wait();
  const caf::scoped_actor self{system};
  self->send_exit(receiver, caf::exit_reason::user_shutdown);
  self->wait_for(receiver);
  watch.on_stop([] {});
  if (!consumed)
    detail::add_failure(outcome, consumed.error());
  if (outcome && watch.has_signal())
    outcome = fail(errc::stopped, "a signal stopped the command");
  return outcome;
}

} // namespace weir::cli
