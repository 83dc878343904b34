// SPDX-License-Identifier: Apache-2.0
// A region's state with other keys, on other nodes, and on a backend that fails or stalls.
#include "support/hooked_backend.hpp"
#include "support/other_node.hpp"
#include "support/totals_fixture.hpp"

#include <future>

using namespace weir;
using namespace weir::test;

namespace {

using amount_list = state_list<std::int64_t>;
using amount_map = state_map<std::int64_t, std::int64_t>;

void append_amount(const amount& next, amount_list& all, amounts& out) {
  all.push_back(*next.value);
  out.emit(next.key, next.value);
}

void put_amount(const amount& next, amount_map& all) {
  all.put(*next.value, *next.value);
}

struct varied_state : totals_fixture {
  [[nodiscard]] region with_collections(bool is_remote) const {
    const region graph{settings};
    graph.input<std::string, std::int64_t>()
        .per_key<amount_list>({.name = "list", .workers = 2, .is_remote = is_remote}, append_amount)
        .per_key<amount_map>({.name = "map", .is_remote = is_remote}, put_amount);
    return graph;
  }

  /// The hooks are static, because a directory is opened by a plain function.
  backend_hooks& hook_backends() {
    static backend_hooks hooks;
    settings.state_directory = {files.path(),
                                [](const detail::backend_setup&) -> expected<std::unique_ptr<detail::backend_factory>> {
                                  return std::make_unique<hooked_backends>(hooks);
                                }};
    hooks.is_stalled = false;
    return hooks;
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_states, varied_state)

BOOST_AUTO_TEST_CASE(a_key_whose_bytes_are_not_known_is_refused_and_not_said_to_have_no_state) {
  kafka.produce(topic, {{int64_bytes(5), "7"}});
  const region graph{settings};
  const auto decimal = [](std::string_view bytes, std::int64_t& out) {
    out = std::stoll(std::string{bytes});
    return expected<void>{};
  };
  graph.input<std::int64_t, std::int64_t>({.key = decimal})
      .per_key<std::int64_t>({"own"}, [](const auto& next, std::int64_t& total) { total += *next.value; });
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>({"text"}, add_up);
  const auto running = must(spawn_region(system, options, graph));
  AWAIT(running.get<std::int64_t>("text", "7").value_or(std::nullopt) == 5);
  BOOST_TEST(fails_with(running.get<std::int64_t>("text", std::int64_t{7}), errc::invalid_command, "the type string"));
  BOOST_TEST(fails_with(running.get<std::int64_t>("own", std::int64_t{7}), errc::invalid_command, "to query"));
  BOOST_TEST(must(running.query({"own", "7"})).states.size() == 1U);
  BOOST_TEST(contains(running.apply_json(R"({"action":"GET","stage":"own","key":7})").text, "bytes in keyBase64"));
  BOOST_TEST(contains(running.apply_json(R"({"action":"GET","stage":"own","keyBase64":"Nw=="})").text, R"("value":5)"));
}

BOOST_AUTO_TEST_CASE(a_list_moves_to_the_key_that_an_interceptor_gives) {
  options.until_end = true;
  const region graph{settings};
  graph.input<std::string, std::int64_t>().per_key<amount_list>({"list"}, append_amount);
  for (const auto value : {1, 10, 100}) {
    kafka.produce(topic, {{int64_bytes(value), "A"}, {int64_bytes(value), "A"}});
    must(must(spawn_region(system, options, graph)).wait());
    options.interceptors = {[](raw_message& next) {
      next.key = "a";
      return true;
    }};
  }
  BOOST_CHECK((stored("list") == totals{{"a", 222}}));
}

BOOST_AUTO_TEST_CASE(maps_and_lists_run_on_a_node_unless_that_has_another_kind_of_state) {
  other_node home;
  other_node guest;
  const auto running = must(spawn_region(home.system, options, with_collections(true)));
  const join_options joining{.address = std::to_string(must(running.listen("0"))), .logger = log.logger()};
  const region other;
  other.input<std::string, std::int64_t>()
      .per_key<amount_list>({.name = "list", .is_remote = true}, append_amount)
      .per_key<amount_list>({.name = "map", .is_remote = true}, append_amount);
  BOOST_TEST(fails_with(join_region(guest.system, joining, other).wait(), errc::unsupported, "a map from"));
  const auto joined = join_region(guest.system, joining, with_collections(true));
  feed(24);
  AWAIT(checkpointed() == fed);
  BOOST_CHECK(stored("list") == wanted && stored("map") == wanted);
}

BOOST_AUTO_TEST_CASE(a_node_keeps_its_state_through_a_reset_and_a_new_node_is_sent_it) {
  other_node home;
  other_node guest;
  const auto running = must(spawn_region(home.system, options, with_collections(true)));
  const join_options joining{.address = std::to_string(must(running.listen("0"))), .logger = log.logger()};
  const auto bytes_after_more_records = [&] {
    feed(24);
    AWAIT(checkpointed() == fed);
    must(running.commit());
    BOOST_CHECK(stored("list") == wanted && stored("map") == wanted);
    return running.status().counters.restored_bytes;
  };
  std::uint64_t sent = 0;
  {
    const auto first = join_region(guest.system, joining, with_collections(true));
    sent = bytes_after_more_records();
    must(running.apply(reset_request{}));
    BOOST_TEST(bytes_after_more_records() == sent);
  }
  const auto second = join_region(guest.system, joining, with_collections(true));
  BOOST_TEST(bytes_after_more_records() > sent);
}

BOOST_AUTO_TEST_CASE(a_query_that_waits_for_the_disk_holds_up_no_command) {
  auto& hooks = hook_backends();
  feed(12);
  const auto running = spawn_totals();
  check_exact();
  must(running.commit());
  hooks.holds_scans = true;
  auto reply =
      std::async(std::launch::async, [&] { return running.apply_json(R"({"action":"SCAN","stage":"totals"})"); });
  {
    const std::shared_ptr<backend_hooks> release{&hooks, [](backend_hooks* held) {
                                                   held->holds_scans = false;
                                                   held->holds_scans.notify_all();
                                                 }};
    AWAIT(hooks.is_scan_held.load());
    BOOST_TEST(!running.status().partitions.empty());
  }
  BOOST_TEST(contains(reply.get().text, R"("states":[{)"));
}

BOOST_AUTO_TEST_CASE(a_remote_stage_with_state_is_refused_with_a_state_directory) {
  settings.state_directory = rocksdb_in(files.path() + "/state");
  BOOST_TEST(fails_with(spawn_region(system, options, with_collections(true)), errc::invalid_option,
                        "leave out is_remote or state_directory"));
}

BOOST_AUTO_TEST_CASE(damage_that_only_a_query_finds_has_the_local_state_rebuilt) {
  auto& hooks = hook_backends();
  feed(12);
  const auto running = spawn_totals();
  check_exact();
  must(running.commit());
  hooks.sound_scans = 0;
  BOOST_TEST(fails_with(running.query({"totals"}), errc::client_failed, "a block is damaged"));
  AWAIT(log.has("is rebuilt") && running.query({"totals"}).value_or(state_reply{}).states.size() == 12);
}

BOOST_AUTO_TEST_CASE(a_stalled_backend_shows_in_the_status_and_holds_up_no_stop) {
  auto& hooks = hook_backends();
  const auto running = spawn_totals();
  const auto stall = [&] {
    must(running.commit());
    hooks.is_stalled = true;
    feed(12);
    AWAIT(contains(running.status().detail, "waiting for the local state"));
  };
  feed(12);
  check_exact();
  stall();
  hooks.is_stalled = false;
  AWAIT(running.status().detail.empty());
  check_exact();
  stall();
  std::ignore = running.stop(100ms);
  AWAIT(fails_with(running.query({"totals"}), errc::stopped, "has ended"));
  BOOST_TEST(!running.wait());
}

BOOST_AUTO_TEST_CASE(a_stall_that_outlasts_the_next_transaction_is_named_as_the_cause_of_the_reset) {
  auto& hooks = hook_backends();
  output = kafka.create_topic(1);
  settings.reset_timeout = 1h;
  settings.drain_timeout = settings.store_timeout = 2s;
  const auto running = spawn_totals();
  feed(12);
  check_exact();
  must(running.commit());
  hooks.is_stalled = true;
  feed(12);
  AWAIT(log.has("waiting for the local state"));
  hooks.is_stalled = false;
  feed(12);
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
