// SPDX-License-Identifier: Apache-2.0
// Pools and regions whose workers are other processes.
#include "support/certificates.hpp"
#include "support/other_node.hpp"
#include "support/sockets.hpp"
#include "support/totals_fixture.hpp"
#include "support/worker_log.hpp"

#include <weir/protocol/detail/wire.hpp>
#include <weir/runtime/network/admission.hpp>
#include <weir/runtime/network/frame.hpp>
#include <weir/runtime/pool/pool_wire.hpp>
#include <weir/weir.hpp>

#include <csignal>
#include <deque>
#include <future>

using namespace weir;
using namespace weir::test;

namespace {

using text_pool = pool<std::string, std::string>;

void do_nothing(const text_record& /*next*/) {}

caf::behavior agree() {
  return {[](const json_request& /*asked*/) { return json_reply{true, "{}"}; }};
}

struct node_fixture : fixture {
  /// A pool with no worker of its own.
  text_pool listen_with(other_node& node, const std::string& at = "0") {
    auto spawned =
        must(spawn_pool<std::string, std::string>(node.system, {.workers = 0, .logger = log.logger()}, do_nothing));
    address = "localhost:" + std::to_string(must(spawned.listen(at)));
    return spawned;
  }

  text_consumer read_into(other_node& node, const text_pool& target) const {
    auto spawned = must(spawn_consumer<std::string, std::string>(node.system, options));
    target.read(spawned);
    return spawned;
  }

  [[nodiscard]] std::vector<std::string> worker_command() const {
    return {"fanout", "worker", "--join", address, "--work", "2ms"};
  }

  std::string address;
};

/// Speaks the protocol between nodes by hand.
struct bare_node {
  explicit bare_node(const std::string& address)
      : source{must(detail::connect_to_port({must(detail::resolve_address(address)), nullptr}, detail::port_kind::nodes,
                                            60s))} {}

  void say(std::string_view bytes) const {
    std::string sized;
    detail::wire::put_sized(sized, bytes);
    source->write(sized, 60s);
  }

  std::string read(std::size_t size) const { // NOLINT(modernize-use-nodiscard)
    std::string bytes(size, '\0');
    for (std::span<char> rest{bytes}; !rest.empty();) {
      const auto got = source->read(rest, std::chrono::steady_clock::now() + 60s);
      BOOST_REQUIRE(got > 0);
      rest = rest.subspan(got);
    }
    return bytes;
  }

  detail::frame await(detail::frame_kind kind) {
    while (true) {
      std::uint32_t size = 0;
      last = read(sizeof size);
      std::string_view head = last;
      detail::wire::get(head, size);
      last = read(size);
      if (const auto next = must(detail::unpack_frame(last)); next.kind == kind)
        return next;
    }
  }

  std::shared_ptr<detail::connection> source;
  std::string last;
};

/// Runs a program as process 1 of its own namespace, as a container on the host's network does.
std::vector<std::string> in_container(std::vector<std::string> words) {
  words[0] = beside_tests(words[0]);
  words.insert(words.begin(), {"/usr/bin/unshare", "--user", "--map-root-user", "--pid", "--kill-child"});
  return words;
}

tls_files node_identity(const std::string& name) {
  return {cert_file(name + ".crt"), cert_file(name + ".key"), cert_file("ca.pem")};
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(nodes, node_fixture)

BOOST_AUTO_TEST_CASE(workers_may_start_before_the_source_and_late_ones_get_a_share) {
  make_topic(2);
  worker_log early;
  early.feed(*this, 1500);
  address = closed_port{}.address();
  process first{worker_command(), early.path()};
  AWAIT(contains(first.errors(), "nothing listens there; trying again"));
  process source{{"fanout", "source", "-b", kafka.address(), "-t", topic, "-G", options.group_id, "--listen", address,
                  "--until-end"}};
  AWAIT(early.lines() > 0);
  process late{worker_command()};
  late.read_lines(100);
  late.signal(SIGTERM);
  const auto left = late.finish();
  BOOST_TEST(left.status == 0);
  BOOST_TEST(source.finish().status == 0);
  auto lines = lines_of(left.output + read_file(early.path()));
  BOOST_TEST((std::set<std::string>{lines.begin(), lines.end()}.size() == 3000U));
  CHECK_SAME(committed(), offsets(2, 1500));
}

BOOST_AUTO_TEST_CASE(the_work_of_a_killed_or_frozen_worker_goes_to_others_in_key_order) {
  make_topic(2);
  options.properties.insert({{"session.timeout.ms", "3000"}, {"max.poll.interval.ms", "3000"}});
  worker_log done;
  done.feed(*this, 1500);
  other_node node;
  const auto workers = listen_with(node);
  const auto consumer = read_into(node, workers);
  const process killed{worker_command(), done.path()};
  AWAIT(done.lines() > 100);
  const process frozen{worker_command(), done.path()};
  AWAIT(contains(frozen.errors(), "joined"));
  killed.signal(SIGKILL);
  AWAIT(log.has("is lost: it has ended"));
  frozen.signal(SIGSTOP);
  BOOST_TEST(eventually([&] { return log.has("it has been silent for 6s"); }, 10s));
  AWAIT(all_in_state(consumer, partition_state::no_receiver));
  BOOST_TEST(contains(consumer.status().partitions.at(0).detail, "the pool has no worker"));
  const process fresh{worker_command(), done.path()};
  const auto before = done.lines();
  AWAIT(done.lines() > before + 200);
  frozen.signal(SIGCONT);
  AWAIT(is_done_at(consumer, {1500, 1500}));
  fresh.signal(SIGKILL);
  done.feed(*this, 100); // Only the one that was frozen is left to do these.
  AWAIT(is_done_at(consumer, {1600, 1600}));
  BOOST_TEST(done.has_all());
  BOOST_TEST(done.keeps_key_order());
  BOOST_TEST(consumer.status().counters.rebalances == 1U);
}

BOOST_AUTO_TEST_CASE(a_poisonous_record_kills_no_more_workers_than_the_limit) {
  make_topic(1, 20);
  kafka.produce(topic, {{"before", "k"}, {"poison", "k"}, {"after", "k"}});
  options.dead_letter_topic = kafka.create_topic(1);
  other_node node;
  const auto workers = listen_with(node);
  std::deque<process> victims;
  while (victims.size() < 4)
    victims.emplace_back(std::vector<std::string>{"victim", "worker", address});
  const auto consumer = read_into(node, workers);
  AWAIT(is_done_at(consumer, {23}));
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 1U);
  BOOST_CHECK(letters[0].value == "poison" &&
              letters[0].headers.at(4).value == "3 workers were lost while they had it");
  int survivors = 0;
  for (auto& next : victims) {
    next.signal(SIGTERM);
    survivors += next.finish().status == 128 + SIGTERM ? 1 : 0;
  }
  BOOST_TEST(survivors == 1);
}

BOOST_AUTO_TEST_CASE(output_and_verdicts_come_back_from_a_node) {
  make_topic(1, 100, "1234");
  kafka.produce(topic, {{"malformed"}});
  options.on_malformed = on_malformed::drop;
  options.until_end = true;
  const auto handler = [](const record<std::string, std::int32_t>& next, output<std::string, std::string>& out) {
    out.emit("k", std::to_string(*next.value + next.offset.value));
  };
  other_node node;
  other_node guest;
  const auto workers = must(spawn_pool<std::string, std::int32_t, std::string, std::string>(
      node.system, {.workers = 0, .logger = log.logger()}, handler));
  const auto joined = join_pool<std::string, std::int32_t, std::string, std::string>(
      guest.system, {std::to_string(must(workers.listen("0"))), 3}, handler);
  const sink last{node.system};
  workers.deliver_to(last.handle());
  const auto consumer = must(spawn_consumer<std::string, std::int32_t>(node.system, options));
  workers.read(consumer);
  must(consumer.wait());
  CHECK_SAME(last.seen(), range(0, 100));
  BOOST_TEST(*last.deliveries().back().records.back().value == std::to_string(0x31323334 + 99));
  BOOST_TEST(consumer.status().counters.malformed == 1U);
}

BOOST_AUTO_TEST_CASE(a_node_decodes_with_the_plugins_that_its_properties_name) {
  make_topic(1, 1, "A");
  other_node node;
  const auto workers = listen_with(node);
  const auto consumer = read_into(node, workers);
  other_node guest;
  std::atomic<bool> is_decoded = false;
  const auto handle = [&is_decoded](const text_record& next) { is_decoded = next.value == "41"; };
  join_options joining{.address = address, .properties = {{"value.deserializer", "hex"}}};
  BOOST_TEST(fails_with(join_pool<std::string, std::string>(guest.system, joining, handle).wait(), errc::invalid_option,
                        "which no plugin has registered"));
  joining.user_libs = {beside_tests("plugin.so")};
  const auto joined = join_pool<std::string, std::string>(guest.system, joining, handle);
  AWAIT(is_decoded.load());
}

BOOST_AUTO_TEST_CASE(joining_names_a_mismatch_and_damage_or_a_late_answer_counts_for_nothing) {
  using namespace detail;
  make_topic(1, 1);
  other_node node;
  const auto workers = listen_with(node);
  const auto consumer = read_into(node, workers);
  other_node other;
  const auto other_types = join_pool<std::string, double>(other.system, {.address = address, .logger = log.logger()},
                                                          [](const auto& /*next*/) {});
  BOOST_TEST(fails_with(other_types.wait(), errc::unsupported,
                        "runs a pool of <string, float64>, but the source has a pool of <string, string>"));
  const std::string hello = "by hand\na pool of <string, string>";
  bare_node newer{address};
  newer.say('\143' + pack_frame({frame_kind::hello, 1, 1, hello}).substr(1));
  BOOST_TEST(contains(newer.await(frame_kind::refusal).body, "version 99"));

  bare_node guest{address};
  guest.say(pack_frame({frame_kind::hello, 77, 1, hello}));
  const auto given = guest.await(frame_kind::payload);
  const auto answer = pack_frame({frame_kind::payload, 77, given.number,
                                  pack_work_report({{{must(unpack_work_order(given.body)).requests.at(0).id, {{}}}}})});
  guest.say(answer + "damage");
  BOOST_TEST(contains(guest.await(frame_kind::goodbye).body, "damaged message"));
  bare_node again{address};
  again.say(pack_frame({frame_kind::hello, 78, 1, hello}));
  again.say(answer);
  BOOST_TEST(must(unpack_work_order(again.await(frame_kind::payload).body)).requests.at(0).sub_batches.size() == 1U);
  BOOST_TEST(is_done_at(consumer, {0}));
}

BOOST_AUTO_TEST_CASE(an_actor_system_ends_although_a_published_actor_is_slow_to_tell_its_monitors) {
  make_topic(1);
  for (const bool is_consumer : {true, false}) {
    other_node observer;
    std::atomic<bool> has_ended = false;
    {
      other_node node;
      const auto running = must(spawn_consumer<std::string, std::string>(node.system, options));
      const auto published = is_consumer ? running.actor() : node.system.spawn<caf::detached>(agree);
      const auto remote = must(connect(observer.system, std::to_string(must(publish(published, "0")))));
      BOOST_TEST(must(ask(remote, R"({"action":"STATUS"})", 60s)).ok);
      published->attach_functor([&has_ended] { eventually([&has_ended] { return has_ended.load(); }, 500ms); });
      if (!is_consumer)
        caf::anon_send_exit(published, caf::exit_reason::user_shutdown);
    }
    has_ended = true;
  }
}

BOOST_AUTO_TEST_CASE(a_source_ends_although_a_frozen_worker_does_not_take_what_was_sent_to_it) {
  make_topic(1);
  process source{{"fanout", "source", "-b", kafka.address(), "-t", topic, "-G", options.group_id, "--listen", "0"}};
  const process frozen{{"fanout", "worker", "--join", await_port(source), "--workers", "32"}};
  AWAIT(contains(source.errors(), "has joined") && contains(source.errors(), "assigned"));
  frozen.signal(SIGSTOP);
  for (int key = 0; key < 32; ++key) // More than the sockets hold.
    kafka.produce(topic, {{std::string(500'000, 'x'), std::to_string(key)}});
  AWAIT(contains(source.errors(), "is lost"));
  source.signal(SIGTERM);
  BOOST_TEST(source.finish().status == 0);
}

BOOST_AUTO_TEST_CASE(a_node_ends_although_a_frozen_listener_does_not_take_what_was_sent_to_it) {
  make_topic(1);
  const process frozen{{"weir", "consume", "-b", kafka.address(), "-t", topic, "--control-listen", "0"}};
  auto ended = std::async(std::launch::async, [&frozen, port = await_port(frozen)] {
    other_node node;
    const auto remote = must(connect(node.system, port));
    frozen.signal(SIGSTOP);
    return ask(remote, std::string(std::size_t{16} << 20U, ' '), 100ms);
  });
  BOOST_CHECK(ended.wait_for(60s) == std::future_status::ready);
  frozen.signal(SIGKILL);
  BOOST_TEST(fails_with(ended.get(), errc::timed_out, "no reply"));
}

BOOST_AUTO_TEST_CASE(beyond_loopback_only_a_node_with_a_valid_certificate_gets_records) {
  make_topic(1, 10);
  other_node plain;
  BOOST_CHECK_EXCEPTION(listen_with(plain, "0.0.0.0:0"), std::runtime_error,
                        [](const auto& thrown) { return contains(thrown.what(), "needs mutual TLS"); });
  other_node node{node_identity("client")};
  const auto workers = listen_with(node, "0.0.0.0:0");
  const auto consumer = read_into(node, workers);
  std::atomic<int> handled = 0;
  const auto count = [&handled](const text_record&) { ++handled; };
  other_node stranger{node_identity("stranger")};
  BOOST_TEST(fails_with(join_pool<std::string, std::string>(plain.system, {.address = address}, count).wait(),
                        errc::denied, "it needs mutual TLS"));
  const log_capture own;
  const auto refused =
      join_pool<std::string, std::string>(stranger.system, {.address = address, .logger = own.logger()}, count);
  AWAIT(own.has("cannot connect") && log.has("is refused: TLS failed"));
  BOOST_TEST((handled == 0 && !log.has("has joined")));
  other_node trusted{node_identity("client2")};
  const auto joined =
      join_pool<std::string, std::string>(trusted.system, {.address = address, .logger = log.logger()}, count);
  AWAIT(is_done_at(consumer, {10}));
  BOOST_TEST(handled == 10);
  const auto control = std::to_string(must(publish(consumer.actor(), "0", {"operator"})));
  BOOST_TEST(fails_with(connect(trusted.system, control), errc::denied, "'client2' may not send commands"));
  BOOST_TEST(fails_with(connect(trusted.system, address), errc::unsupported, "is for worker nodes"));
}

BOOST_AUTO_TEST_CASE(a_worker_that_joins_a_control_port_ends_with_an_error) {
  make_topic(1);
  other_node node;
  const auto consumer = must(spawn_consumer<std::string, std::string>(node.system, options));
  const auto port = std::to_string(must(publish(consumer.actor(), "0")));
  other_node guest;
  BOOST_TEST(fails_with(join_pool<std::string, std::string>(guest.system, {port}, do_nothing).wait(), errc::unsupported,
                        "that is a control port"));
  BOOST_TEST(must(ask(must(connect(guest.system, port)), R"({"action":"STATUS"})", 60s)).ok);
}

BOOST_AUTO_TEST_CASE(processes_with_the_same_host_and_process_id_are_told_apart) {
  make_topic(2, 200);
  const process source{
      in_container({"fanout", "source", "-b", kafka.address(), "-t", topic, "-G", options.group_id, "--listen", "0"})};
  address = await_port(source);
  const process first{in_container(worker_command())};
  const process second{in_container(worker_command())};
  AWAIT(contains(first.errors(), "joined") && contains(second.errors(), "joined"));
  AWAIT(committed() == offsets(2, 200));
  BOOST_TEST(!contains(source.errors(), "is lost"));
  const process controlled{in_container({"weir", "consume", "-b", kafka.address(), "--control-listen", "0"})};
  const auto status = run(in_container({"weir", "ctl", await_port(controlled), "status"}));
  BOOST_TEST(status.status == 0, status.errors);
}

BOOST_FIXTURE_TEST_CASE(a_region_restores_a_lost_nodes_key_groups_on_those_that_remain, totals_fixture) {
  output = kafka.create_topic(2);
  process source{totals_command({"--listen", "0"})};
  const std::vector<std::string> member{"totals", "--join", await_port(source)};
  AWAIT(contains(source.errors(), "no worker node has joined"));
  {
    const steady_feed load{*this};
    const process first{member};
    await_progress();
    const process second{member};
    AWAIT(contains(source.errors(), "its tasks have changed"));
    await_progress();
    first.signal(SIGKILL);
    AWAIT(contains(source.errors(), "is lost"));
    await_progress();
  }
  const process last{member};
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
