// SPDX-License-Identifier: Apache-2.0
// A source and two workers in three network namespaces, between which nftables drops packets. tests/in-namespaces runs
// it.
#include "support/certificates.hpp"
#include "support/totals_fixture.hpp"
#include "support/worker_log.hpp"

#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

using command_words = std::vector<std::string>;

command_words with_certificate(command_words words, const std::string& name) {
  words.insert(words.end(),
               {"--cert", cert_file(name + ".crt"), "--key", cert_file(name + ".key"), "--ca", cert_file("ca.pem")});
  return words;
}

/// Namespace 1 or 2, in which the source's has the address 10.0.N.1.
struct island {
  explicit island(int which) : number{std::to_string(which)} { heal(); }

  [[nodiscard]] command_words inside(command_words words) const {
    words.insert(words.begin(), {"/usr/bin/nsenter", "--net=" + kafka_dir("-namespaces") + '/' + number});
    return words;
  }

  /// Ends with `--join` and the source's address.
  [[nodiscard]] command_words joining(command_words words, const std::string& port) const {
    words[0] = beside_tests(words[0]);
    words.insert(words.end(), {"--join", "10.0." + number + ".1:" + port});
    return inside(with_certificate(words, "client2"));
  }

  void filter(const std::string& rules) const {
    const auto result = run(inside({"/usr/sbin/nft", rules}));
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
  }

  /// `hook` is `input` or `output`.
  void cut(const std::string& hook) const {
    filter("add table inet cut; add chain inet cut " + hook + "s { type filter hook " + hook +
           " priority 0; policy drop; }");
  }
  void heal() const { filter("flush ruleset"); }

  std::string number;
};

std::size_t times_said(const process& speaker, std::string_view part) {
  return static_cast<std::size_t>(std::ranges::count_if(
      lines_of(speaker.errors()), [part](const std::string& line) { return line.find(part) != std::string::npos; }));
}

/// Cuts off one island in both directions, and then the other in one, and then both. Each comes back.
void cut_in_turn(const process& source, const std::array<island, 2>& islands,
                 const std::function<void()>& await_progress) {
  std::size_t losses = 0;
  for (const auto& cuts : std::vector<std::vector<std::pair<std::size_t, std::string>>>{
           {{0, "input"}, {0, "output"}}, {{1, "output"}}, {{0, "input"}, {1, "input"}}}) {
    AWAIT(times_said(source, "has joined, with") >= 2 + losses);
    await_progress();
    std::set<std::size_t> lost;
    for (const auto& [which, hook] : cuts) {
      islands.at(which).cut(hook);
      lost.insert(which);
    }
    losses += lost.size();
    const auto noticed = [&] {
      return times_said(source, "] the node ") - times_said(source, "has joined, with") >= losses;
    };
    BOOST_TEST(eventually(noticed, 10s), source.errors());
    if (lost.size() == 1)
      await_progress();
    for (const auto& next : islands)
      next.heal();
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(partitions)

BOOST_FIXTURE_TEST_CASE(a_pool_loses_nothing_and_keeps_key_order, fixture) {
  make_topic(2);
  worker_log done;
  const std::array islands{island{1}, island{2}};
  const process source{with_certificate(
      {"fanout", "source", "-b", kafka.address(), "-t", topic, "-G", options.group_id, "--listen", "0.0.0.0:0"},
      "client")};
  const auto port = await_port(source);
  const process first{islands[0].joining({"fanout", "worker"}, port), done.path()};
  const process second{islands[1].joining({"fanout", "worker"}, port), done.path()};
  cut_in_turn(source, islands, [&] {
    done.feed(*this, 600);
    const auto before = done.lines();
    AWAIT(done.lines() > before + 100);
  });
  AWAIT(done.has_all());
  BOOST_TEST(done.keeps_key_order());
  AWAIT(committed() == offsets(2, 3000));
}

BOOST_FIXTURE_TEST_CASE(a_regions_totals_are_exact, totals_fixture) {
  const std::array islands{island{1}, island{2}};
  const process source{with_certificate(totals_command({"--listen", "0.0.0.0:0"}), "client")};
  const auto port = await_port(source);
  const process first{islands[0].joining({"totals"}, port)};
  const process second{islands[1].joining({"totals"}, port)};
  {
    const steady_feed load{*this};
    cut_in_turn(source, islands, [&] { await_progress(); });
  }
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
