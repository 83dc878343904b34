// SPDX-License-Identifier: Apache-2.0
#include "produce.hpp"

#include "json_reader.hpp"
#include "line_reader.hpp"
#include "node.hpp"
#include "output.hpp"
#include "stop_watch.hpp"

#include <weir/weir.hpp>

#include <caf/scoped_actor.hpp>
#include <spdlog/fmt/fmt.h>

#include <fcntl.h>
#include <unistd.h>

namespace weir::cli {

namespace {

constexpr std::size_t most_line_bytes = std::size_t{256} << 20U;

/// Makes records of the lines of standard input.
class line_parser {
public:
  line_parser(const produce_command& command, const producer& target) : command_{&command}, target_{&target} {}

  /// Gives nothing for a line that stands for no record.
  expected<std::optional<text_record>> parse(std::string_view line) {
    if (line.size() > most_line_bytes)
      return fail(errc::record_too_large, "it has more than 256 MiB");
    if (std::exchange(is_first_, false)) {
      if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))
        return fail(errc::malformed_record, "the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
      line.remove_prefix(line.starts_with("\xef\xbb\xbf") ? 3 : 0);
    }
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    if (!command_->is_json)
      return split(line);
    if (line.find_first_not_of(" \t") == std::string_view::npos)
      return std::nullopt;
    return read_json_record(line, command_->key_type, command_->value_type).and_then([this](text_record next) {
      return place(std::move(next));
    });
  }

private:
  [[nodiscard]] text_record split(std::string_view line) const {
    text_record next{.partition = command_->partition};
    if (const auto end = command_->key_delimiter ? line.find(*command_->key_delimiter) : std::string_view::npos;
        end != std::string_view::npos) {
      next.key = line.substr(0, end);
      line.remove_prefix(end + command_->key_delimiter.value_or("").size());
    }
    next.value = line;
    return next;
  }

  /// The records of one partition stay together, and in order, also in a topic with fewer.
  expected<std::optional<text_record>> place(text_record next) {
    if (!command_->options.topic.empty())
      next.topic = command_->options.topic;
    if (command_->partition != any_partition || !command_->keeps_partitions) {
      next.partition = command_->partition;
    } else if (next.partition != any_partition && !next.topic.empty()) {
      const auto [count, is_new] = counts_.try_emplace(next.topic);
      if (is_new)
        count->second = target_->partition_count(next.topic);
      if (!count->second)
        return fail(count->second.error());
      next.partition %= *count->second;
    }
    return next;
  }

  const produce_command* command_;
  const producer* target_;
  bool is_first_ = true;
  std::map<std::string, expected<std::int32_t>> counts_;
};

/// It stops reading at the first failure.
expected<void> send_lines(const produce_command& command, const producer& target, std::atomic<bool>& stopping) {
  std::mutex mutex;
  std::optional<std::pair<std::int64_t, error>> failure;
  const auto note_failure = [&](std::int64_t line, const error& reason) {
    const std::scoped_lock lock{mutex};
    if (!failure || line < failure->first)
      failure = {line, reason};
    stopping = true;
  };
  std::atomic<std::int64_t> confirmed = 0;
  line_reader input{most_line_bytes};
  line_parser parser{command, target};
  std::int64_t number = 0;
  while (const auto line = input.next_line(stopping)) {
    ++number;
    if (const auto next = parser.parse(*line); !next)
      note_failure(number, next.error());
    else if (const auto& found = *next)
      target.submit(std::move(record_set{}.add(*found)), [&, number](const expected<delivery_report>& result) {
        if (result)
          ++confirmed;
        else
          note_failure(number, result.error());
      });
  }
  if (input.problem())
    note_failure(number + 1, {errc::client_failed, "cannot read standard input: " + input.problem().message()});
  std::ignore = target.flush();
  if (!failure)
    return {};
  return fail(errc::client_failed,
              fmt::format("line {}: {}; {} line(s) were read, and Kafka has confirmed {} record(s)", failure->first,
                          failure->second.message, number, confirmed.load()));
}

expected<void> send_back(const producer& target, const batch<std::string, std::string>& letters,
                         std::atomic<std::size_t>& count) {
  record_set records;
  for (const auto& next : letters) {
    if (const auto restored = restore_dead_letter(next))
      records.add(*restored);
    else
      letters.answer(next.offset, verdict::reject(restored.error().message));
  }
  return target.send(std::move(records)).map([&count](const delivery_report& report) {
    count += report.records.size();
  });
}

} // namespace

expected<void> run(const produce_command& command) {
  if (command.files.directory.empty() &&
      fcntl(STDIN_FILENO, F_GETFD) == -1) // NOLINT(cppcoreguidelines-pro-type-vararg)
    return fail(errc::invalid_option, "standard input is closed");
  std::atomic<bool> stopping = false;
  std::stop_source stop;
  stop_watch watch{false};
  node_config config;
  caf::actor_system system{config};
  return spawn_producer(system, command.options).and_then([&](const producer& target) {
    watch.on_stop([&] { stopping = stop.request_stop() || stopping; });
    const auto sent = command.files.directory.empty() ? send_lines(command, target, stopping)
                                                      : send_directory(target, command.files, stop.get_token());
    return sent.and_then([&] { return target.stop(); });
  });
}

expected<void> run(const redrive_command& command) {
  auto options = command.options;
  options.group_id = options.group_id.empty() ? "weir-redrive" : options.group_id;
  options.start_position = start_position::beginning; // It applies once, so each letter goes back once.
  options.until_end = true;
  options.max_in_flight = 1;
  for (const std::string part : {"key.", "value."}) // The bytes go back as they are, whatever plugins a file names.
    options.properties.insert(
        {{part + "deserializer", "StringDeserializer"}, {part + "serializer", "StringSerializer"}});
  options.properties.insert({{"interceptor.classes", ""}, {"partitioner.class", ""}});
  stop_watch watch{false};
  node_config config;
  caf::actor_system system{config};
  const auto source = spawn_consumer<std::string, std::string>(system, options);
  if (!source)
    return fail(source.error());
  const auto target = spawn_producer(system, {.brokers = options.brokers,
                                              .broker_timeout = options.broker_timeout,
                                              .properties = options.properties,
                                              .properties_file = options.properties_file,
                                              .secrets_dir = options.secrets_dir,
                                              .application_dir = options.application_dir});
  if (!target)
    return fail(target.error());
  watch.on_stop([&] { source->request_stop(); });
  std::atomic<std::size_t> count = 0;
  expected<void> sent;
  const auto receiver = system.spawn<caf::detached>([&]() -> caf::behavior {
    return {[&](const batch<std::string, std::string>& letters) {
      if (sent = sent.and_then([&] { return send_back(*target, letters, count); }); sent)
        return;
      letters.retry_from(offset{0});
      source->request_stop();
    }};
  });
  source->deliver_to(receiver);
  const auto outcome = source->wait();
  const caf::scoped_actor self{system};
  self->send_exit(receiver, caf::exit_reason::user_shutdown);
  self->wait_for(receiver);
  watch.on_stop([] {});
  return print(fmt::format("{} record(s) sent back\n", count.load())).and_then([&] { return sent ? outcome : sent; });
}

} // namespace weir::cli
