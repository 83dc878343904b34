// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "descriptors.hpp"
#include "field.hpp"
#include "node.hpp"
#include "properties_file.hpp"
#include "send_lines.hpp"
#include "stop_watch.hpp"

#include <caf/actor_system.hpp>
#include <spdlog/fmt/fmt.h>

#include <unistd.h>

namespace weir::cli {

namespace {

expected<void> send_files(const directory_options& files, const producer& target, const std::stop_token& stop) {
  const auto& configured = target.configuration();
  for (const auto& [part, type] : {std::pair{"key", configured.key_codec}, {"value", configured.value_codec}})
    if (is_number_type(type))
      return fail(errc::invalid_option,
                  fmt::format("{0}.serializer stands for {1}, but --directory sends each file's name and bytes as they "
                              "are; give -X {0}.serializer=ByteArraySerializer if that is meant",
                              part, type));
  return send_directory(target, files, stop).and_then([&]() -> expected<void> {
    if (files.until_end && stop.stop_requested())
      return fail(errc::stopped, "a signal stopped the command; the files that are left are not sent");
    return {};
  });
}

} // namespace

expected<void> run(produce_command command) {
  const bool reads_lines = command.files.directory.empty();
  if (reads_lines && is_closed(STDIN_FILENO))
    return fail(errc::invalid_option, "standard input is closed");
  if (auto kept = keep_properties_file(command.options.properties_file); !kept)
    return kept;
  command.options.stop_at_failure = reads_lines; // Then the user can go on at the line that has failed.
  std::stop_source stop;
  stop_watch watch{false, 1};
  watch.on_stop([&stop] { stop.request_stop(); });
  node_config config;
  caf::actor_system system{config};
  return spawn_producer(system, command.options).and_then([&](const producer& target) {
    const auto sent =
        reads_lines ? send_lines(command, target, watch) : send_files(command.files, target, stop.get_token());
    return sent.and_then([&] { return target.stop(); });
  });
}

} // namespace weir::cli
