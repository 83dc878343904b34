// SPDX-License-Identifier: Apache-2.0
#include "fixture.hpp"

#include <boost/test/results_collector.hpp>
#include <caf/all.hpp>
#include <spdlog/sinks/sink.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <iostream>

namespace weir::test {

class log_capture::line_sink final : public spdlog::sinks::sink {
public:
  void log(const spdlog::details::log_msg& message) override {
    const std::string_view line{message.payload.data(), message.payload.size()};
    {
      const std::scoped_lock lock{mutex};
      text.append(line).append("\n");
    }
    if (hook)
      hook(line);
  }

  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

  std::mutex mutex;
  std::string text;
  std::function<void(std::string_view)> hook;
};

log_capture::log_capture()
    : sink_{std::make_shared<line_sink>()}, logger_{std::make_shared<spdlog::logger>("test", sink_)} {}

std::string log_capture::text() const {
  const std::scoped_lock lock{sink_->mutex};
  return sink_->text;
}

void log_capture::on_line(std::function<void(std::string_view)> hook) const {
  sink_->hook = std::move(hook);
}

listener::listener(caf::actor_system& system, const offset_map& supplied)
    : handle_{system.spawn([this, supplied]() -> caf::behavior {
        if (supplied.empty())
          return {[this](const assignment_event& event) { note(event); }};
        return {[this, supplied](const assignment_event& event) {
          note(event);
          return start_offsets{supplied};
        }};
      })} {}

listener::~listener() {
  const caf::scoped_actor self{handle_.home_system()};
  self->send_exit(handle_, caf::exit_reason::kill);
  self->wait_for(handle_);
}

void listener::note(const assignment_event& event) {
  static constexpr std::array names{"assigned", "revoked", "lost", "deleted"};
  const std::scoped_lock lock{mutex_};
  events_.append(events_.empty() ? "" : ", ").append(names.at(static_cast<std::size_t>(event.change)));
  for (const auto& source : std::set<topic_partition>{event.partitions.begin(), event.partitions.end()})
    events_ += ' ' + std::to_string(source.partition);
}

std::string listener::events() const {
  const std::scoped_lock lock{mutex_};
  return events_;
}

namespace {

caf::actor_system_config& prepare(caf::actor_system_config& config) {
  use_work_sharing(config);
  register_types(config);
  return config;
}

fetcher fetcher_of_environment() {
  const auto* name = std::getenv("WEIR_FETCHER"); // NOLINT(concurrency-mt-unsafe): no test changes the environment.
  const std::string chosen = name ? name : "auto";
  for (const auto& [known, kind] :
       {std::pair{"auto", fetcher::automatic}, {"direct", fetcher::direct}, {"librdkafka", fetcher::librdkafka}})
    if (chosen == known)
      return kind;
  throw std::runtime_error{"WEIR_FETCHER is '" + chosen + "'; give auto, direct or librdkafka"};
}

} // namespace

fixture::fixture(property_map producer)
    : kafka{std::move(producer)}, options{.brokers = kafka.address(),
                                          .group_id = unique_name("group"),
                                          .start_position = start_position::beginning,
                                          .fetcher = fetcher_of_environment(),
                                          .retry_backoff = 10ms,
                                          .broker_timeout = 30s,
                                          .properties = {{"heartbeat.interval.ms", "100"}},
                                          .restart_backoff = 10ms,
                                          .logger = log.logger()},
      system{prepare(config)} {}

fixture::~fixture() {
  namespace boost_test = boost::unit_test;
  if (std::uncaught_exceptions() > 0 ||
      boost_test::results_collector.results(boost_test::framework::current_test_case_id()).p_assertions_failed > 0)
    std::cerr << "The consumers' log:\n" << log.text().substr(0, 10'000);
}

void fixture::make_topic(std::int32_t partitions, std::int64_t count, const std::string& value) {
  topic = kafka.create_topic(partitions);
  partition_count = partitions;
  options.topics = {topic};
  kafka.fill(topic, partitions, count, value);
}

expected<text_consumer> fixture::try_spawn() {
  return spawn_consumer<std::string, std::string>(system, options);
}

text_consumer fixture::spawn(const sink& receiver) {
  auto spawned = must(try_spawn());
  spawned.deliver_to(receiver.handle());
  return spawned;
}

std::vector<std::string> fixture::example_words(const std::string& name, std::vector<std::string> more) const {
  more.insert(more.begin(), {name, "-b", kafka.address(), "-t", topic, "-G", options.group_id, "-X",
                             "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=100"});
  return more;
}

std::vector<offsets> fixture::read_to_end() {
  const sink receiver{system};
  const bool before = std::exchange(options.until_end, true);
  must(spawn(receiver).wait());
  options.until_end = before;
  std::vector<offsets> all;
  all.reserve(static_cast<std::size_t>(partition_count));
  for (std::int32_t partition = 0; partition < partition_count; ++partition)
    all.push_back(receiver.seen(partition));
  return all;
}

std::vector<text_record> fixture::read_topic(const std::string& name) {
  const sink receiver{system};
  const auto reader =
      must(spawn_consumer<std::string, std::string>(system, {.brokers = kafka.address(),
                                                             .topics = {name},
                                                             .start_position = start_position::beginning,
                                                             .until_end = true,
                                                             .fetcher = fetcher_of_environment(),
                                                             .broker_timeout = 30s,
                                                             .logger = log_capture{}.logger()}));
  reader.deliver_to(receiver.handle());
  must(reader.wait());
  std::vector<text_record> all;
  for (const auto& next : receiver.deliveries())
    all.insert(all.end(), next.records.begin(), next.records.end());
  std::ranges::sort(all, {}, [](const text_record& next) { return std::pair{next.partition, next.offset}; });
  return all;
}

mock_fixture::mock_fixture() : fixture{{{"test.mock.num.brokers", "1"}}} {
  options.partitions = {0}; // The mock's groups take seconds to form.
}

std::vector<partition_status> open_partitions(const consumer_base& consumer) {
  auto all = consumer.status().partitions;
  std::erase_if(all, [](const partition_status& next) { return next.state == partition_state::starting; });
  return all;
}

bool is_done_at(const consumer_base& consumer, const offsets& ends) {
  return std::ranges::equal(consumer.status().partitions, ends, {},
                            [](const partition_status& next) { return next.done.value; });
}

bool all_in_state(const consumer_base& consumer, partition_state state) {
  const auto all = consumer.status().partitions;
  return !all.empty() &&
         std::ranges::all_of(all, [state](const partition_status& next) { return next.state == state; });
}

std::uint64_t bytes_held(const consumer_base& consumer) {
  std::uint64_t total = 0;
  for (const auto& next : consumer.status().partitions)
    total += next.bytes;
  return total;
}

} // namespace weir::test
