// SPDX-License-Identifier: Apache-2.0

#include "support/other_node.hpp"
#include "support/terminal.hpp"
#include "support/totals_fixture.hpp"

#include <weir/actors/monitor.hpp>
#include <weir/weir.hpp>

#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <filesystem>
#include <regex>

using namespace weir;
using namespace weir::test;

namespace {

/// Gives an HTTP response's body, and then its status.
std::string http_get(const std::string& port, const std::string& path) {
  return run({"/usr/bin/curl", "-sg", "--noproxy", "*", "-w", "%{http_code}", "http://127.0.0.1:" + port + path})
      .output;
}

template <class Base>
struct watched : Base {
  watched() : port{std::to_string(must(watcher.listen("0")))} {}

  /// Gives the value of a series, or -1 if there is no such series.
  [[nodiscard]] double metric(const std::string& series) const {
    const auto text = prometheus::TextSerializer{}.Serialize(registry->Collect());
    const auto at = text.find("\nweir_" + series + ' ');
    return at == std::string::npos ? -1 : std::stod(text.substr(at + series.size() + 7));
  }

  [[nodiscard]] double lag(std::int32_t partition) const {
    return metric("partition_lag{partition=\"" + std::to_string(partition) + "\",topic=\"" + this->topic + "\"}");
  }

  /// Both probes' statuses, and the body.
  [[nodiscard]] bool probes_say(const std::string& live, const std::string& ready, const std::string& state) const {
    const auto answer = http_get(port, "/healthz");
    return answer.starts_with(state) && answer.ends_with(live) && http_get(port, "/readyz").ends_with(ready);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  monitor watcher{{registry, 20ms, 1s}};
  std::string port;
};

struct two_nodes : fixture {
  other_node source;
  other_node guest;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(monitoring, watched<fixture>)

BOOST_AUTO_TEST_CASE(lag_stays_right_while_blocked_or_paused_and_goes_away_with_its_partition) {
  make_topic(2, 2000, std::string(200, 'x'));
  options.memory_budget = 128U << 10U;
  const sink receiver{system, reaction::hold};
  const auto first = spawn(receiver);
  must(watcher.watch(first));
  AWAIT(lag(0) == 2000 && lag(1) == 2000 && metric("full_budgets_total") > 0 && metric("pending_records") > 0);
  kafka.fill(topic, 2, 5);
  AWAIT(lag(0) == 2005 && lag(1) == 2005);
  BOOST_TEST(holds_for(1500ms, [&] { return probes_say("200", "200", "held back"); }));
  receiver.open();
  AWAIT(lag(0) == 0 && lag(1) == 0 && probes_say("200", "200", "idle"));
  must(first.apply(pause_request{}));
  kafka.fill(topic, 2, 7);
  AWAIT(lag(0) == 7 && lag(1) == 7);
  const auto second = spawn(receiver);
  AWAIT(metric("assigned_partitions") == 1 && lag(0) + lag(1) == 7 - 1);
  BOOST_CHECK(metric("acknowledged_records_total") == 4010 && metric("group_management_active") == 1 &&
              metric("broker_connections") >= 1);
  BOOST_CHECK(metric("fetched_bytes_total") > 800'000 && metric("commit_seconds_total") > 0);
  must(first.stop());
  AWAIT(probes_say("200", "503", "ended") && lag(0) + lag(1) == -2);
}

BOOST_AUTO_TEST_CASE(a_failing_receiver_is_stuck_but_an_outage_downstream_is_not) {
  make_topic(1, 1);
  std::atomic<std::size_t> mood = 0;
  const auto running = must(try_spawn());
  running.for_each([&](const text_record&) {
    return std::array{verdict::try_later("away"), verdict::retry("broken \x1b"), verdict::done()}.at(mood);
  });
  must(watcher.watch(running));
  AWAIT(probes_say("200", "200", "held back"));
  BOOST_TEST(holds_for(1500ms, [&] { return watcher.health().is_live(); }));
  mood = 1;
  AWAIT(probes_say("503", "503", "stuck"));
  BOOST_TEST(contains(watcher.health().detail, "retrying: broken"));
  BOOST_TEST(!contains(http_get(port, "/healthz") + http_get(port, "/readyz") + http_get(port, "/metrics"), "broken"));
  mood = 2;
  AWAIT(probes_say("200", "200", "idle"));
  must(running.stop());
}

BOOST_FIXTURE_TEST_CASE(waiting_for_brokers_fails_only_readiness, watched<mock_fixture>) {
  make_topic(1, 1);
  const sink receiver{system};
  const auto running = spawn(receiver);
  must(watcher.watch(running));
  AWAIT(probes_say("200", "200", "idle"));
  rd_kafka_mock_broker_set_down(kafka.mock(), 1);
  AWAIT(probes_say("200", "503", "waiting for brokers") && metric("broker_connections") == 0);
  BOOST_TEST(holds_for(1500ms, [&] { return watcher.health().is_live(); }));
  rd_kafka_mock_broker_set_up(kafka.mock(), 1);
  AWAIT(probes_say("200", "200", "idle"));
}

BOOST_FIXTURE_TEST_CASE(a_pool_without_a_worker_is_not_ready_and_top_shows_each_node_with_its_errors,
                        watched<two_nodes>) {
  make_topic(1);
  const auto handler = [](const text_record& next) {
    return next.offset.value == 0 ? verdict::try_later("no gateway", 1h) : verdict::done();
  };
  const auto workers =
      must(spawn_pool<std::string, std::string>(source.system, {.workers = 0, .logger = log.logger()}, handler));
  const auto consumer = must(spawn_consumer<std::string, std::string>(source.system, options));
  workers.read(consumer);
  must(watcher.watch(consumer));
  AWAIT(open_partitions(consumer).size() == 1 && contains(watcher.health().detail, "the pool has no worker") &&
        probes_say("200", "503", "starting"));
  const auto joined = join_pool<std::string, std::string>(
      guest.system, {.address = std::to_string(must(workers.listen("0"))), .logger = log.logger()}, handler);
  AWAIT(probes_say("200", "200", "idle"));
  kafka.fill(topic, 1, 3);
  AWAIT(metric("retries_total") == 1 && metric("waiting_records") == 1 && metric("handler_calls_total") == 3 &&
        metric("handler_seconds_total") > 0 && metric("oldest_record_age_seconds") > 0);
  const auto name = consumer.status().nodes.at(0).name;
  AWAIT(metric("node_errors_total{node=\"" + name + "\"}") == 1);
  const terminal top{"weir top " + std::to_string(must(publish(consumer.actor(), "0")))};
  AWAIT(contains(top.screen(), "1 in all, 1 waiting; oldest record") &&
        contains(top.screen(), "0/1 busy, 1 errors in 3 calls"));
}

BOOST_FIXTURE_TEST_CASE(regions_producers_pools_and_priorities_share_the_registry_and_pass_promtool,
                        watched<totals_fixture>) {
  prometheus::BuildGauge().Name("shop_open").Help("The application's own.").Register(*registry).Add({}).Set(1);
  output = kafka.create_topic(1);
  feed(100);
  const auto summing = spawn_totals();
  options.group_id = unique_name("group");
  options.priorities = {{std::exchange(options.topics, {}).at(0), 3}};
  const auto workers = must(spawn_pool<std::string, std::string>(system, {.workers = 3}, [](const text_record&) {}));
  const auto pooled = must(try_spawn());
  workers.read(pooled);
  const auto writer = must(spawn_producer(system, {.brokers = kafka.address(), .topic = output}));
  must(writer.send(outgoing<std::string, std::string>{"k", "v"}));
  BOOST_TEST(!writer.send(outgoing<std::string, std::string>{"k", "v", "no topic"}).has_value());
  must(watcher.watch(summing, "sums").and_then([&] { return watcher.watch(pooled, "pooled"); }).and_then([&] {
    return watcher.watch(writer, "out");
  }));
  BOOST_TEST(fails_with(watcher.watch(writer, "out"), errc::invalid_option, "already"));
  AWAIT(metric(R"(produced_records_total{name="sums"})") == 100 && metric(R"(checkpoints_total{name="sums"})") > 0 &&
        metric(R"(longest_drain_seconds{name="sums"})") > 0);
  AWAIT(metric(R"(priority_records_total{name="pooled",topic=")" + topic + "\"}") == 100 &&
        metric(R"(workers{name="pooled"})") == 3 && metric(R"(busy_workers{name="pooled"})") == 0);
  BOOST_CHECK(metric(R"(produced_records_total{name="out"})") == 1 &&
              metric(R"(produce_failures_total{name="out"})") == 1);
  BOOST_TEST(writer.status().buffered_bytes == 0U);

  auto text = http_get(port, "/metrics?any=query");
  BOOST_REQUIRE(text.ends_with("200") && contains(text, "\nshop_open 1\n"));
  text.resize(text.size() - 3);
  const auto checked =
      run({"/bin/sh", "-c", "scripts/prometheus promtool check metrics <" + files.write("metrics", text)});
  BOOST_TEST(checked.status == 0, checked.errors);
  const auto page = read_file("docs/operating.md");
  const std::regex name{"weir_(\\w+)"};
  for (std::sregex_iterator next{text.begin(), text.end(), name}; next != std::sregex_iterator{}; ++next)
    BOOST_REQUIRE_MESSAGE(contains(page, '`' + next->str(1) + '`') || contains(page, '`' + next->str(1) + '{'),
                          next->str() + " is not in the manual");
  const auto rules = read_file("monitoring/alerts.yml");
  for (std::sregex_iterator next{rules.begin(), rules.end(), name}; next != std::sregex_iterator{}; ++next)
    if (!next->str().starts_with("weir_task_")) // The suite time_watching has a region with tasks.
      BOOST_TEST(contains(text, "# TYPE " + next->str() + ' '));
  watcher.forget("out");
  BOOST_TEST(metric(R"(produced_records_total{name="out"})") == -1);
  BOOST_TEST(http_get(port, "/other").ends_with("404"));
  BOOST_TEST(fails_with(watcher.listen(port), errc::client_failed, "Address already in use"));
}

BOOST_AUTO_TEST_CASE(the_alert_rules_pass_their_tests) {
  const auto result = run({script("prometheus"), "promtool", "test", "rules", "tests/integration/alerts.yml"});
  BOOST_TEST(result.status == 0, result.output + result.errors);
}

BOOST_AUTO_TEST_CASE(prometheus_scrapes_the_command) {
  make_topic(1, 3);
  const process reader{{"weir", "consume", "-b", kafka.address(), "-t", topic, "--start-position", "beginning",
                        "--metrics-listen", "0"}};
  const scratch_dir home;
  const auto jobs =
      home.write("prometheus.yml",
                 "scrape_configs: [{job_name: weir, scrape_interval: 200ms, static_configs: [{targets: ['127.0.0.1:" +
                     await_port(reader) + "']}]}]");
  const process server{{script("prometheus"), "prometheus", "--config.file", jobs, "--storage.tsdb.path",
                        home.path() + "/data", "--web.listen-address", "127.0.0.1:0"}};
  std::smatch found;
  std::string said;
  AWAIT(std::regex_search(said = server.errors(), found, std::regex{R"(Listening on" address=127.0.0.1:(\d+))"}));
  AWAIT(contains(http_get(found[1], "/api/v1/query?query=weir_acknowledged_records_total-scalar(weir_partition_lag)"),
                 R"(,"3"])"));
}

BOOST_AUTO_TEST_CASE(top_fits_a_terminal_says_why_a_partition_waits_and_ends_on_q) {
  make_topic(40, 3);
  const process reader{{"weir", "consume", "-b", kafka.address(), "-t", topic, "-G", "a\x1b[2Jb", "--start-position",
                        "beginning", "--format", "none", "--control-listen", "0"}};
  const auto control = await_port(reader);
  AWAIT(contains(run({"weir", "top", control, "--interval", "1ms"}).output, "120 done"));
  BOOST_TEST(run({"weir", "ctl", control, "pause", "topic=" + topic, "partition=33"}).status == 0);
  kafka.fill(topic, 40, 2);
  const terminal window{"weir top --interval 100ms " + control};
  AWAIT(std::regex_search(window.screen(), std::regex{"STATE\n.*\\[33\\] +0 +2 (█){12} paused: by a command\n"}));
  const auto lines = lines_of(window.screen());
  BOOST_TEST(lines.at(0) == "weir top - group a\\u001b[2Jb - reading");
  BOOST_TEST(lines.at(23) == "and 24 more");
  window.tmux({"send-keys", "q"});
  AWAIT(window.screen().starts_with("ended 0"));
}

BOOST_AUTO_TEST_CASE(a_bounded_read_shows_progress_at_a_terminal_and_leaves_no_trace) {
  make_topic(1, 2000, std::string(1000, 'x'));
  const terminal window{"SPDLOG_LEVEL=error weir consume -b " + kafka.address() + " -t " + topic +
                        " --start-position beginning -e | (read line </dev/tty; wc -l)"};
  AWAIT(contains(window.screen(), "of 2.0k records"));
  window.tmux({"send-keys", "Enter"});
  AWAIT(contains(window.screen(), "2000\nended 0"));
}

BOOST_AUTO_TEST_SUITE_END()
