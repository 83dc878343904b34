// SPDX-License-Identifier: Apache-2.0
// Files that other programs write: those of a directory that is sent, and those of claims.
#include "support/fixture.hpp"
#include "support/process.hpp"

#include <weir/actors/directory_feed.hpp>
#include <weir/config/claim_check.hpp>

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <future>

using namespace weir;
using namespace weir::test;

namespace {

/// From now on, Linux refuses this thread each lease with that error.
void refuse_leases(unsigned cause) {
  std::array<sock_filter, 6> steps{
      {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
       {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_fcntl},
       {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args) + sizeof(std::uint64_t)},
       {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, F_SETLEASE},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | cause},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{steps.size(), steps.data()};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    throw std::system_error{errno, std::generic_category()};
}

struct files_fixture : fixture {
  files_fixture() { make_topic(1); }
  files_fixture(const files_fixture&) = delete;
  files_fixture& operator=(const files_fixture&) = delete;
  ~files_fixture() {
    stop.request_stop();
    if (feed.valid())
      feed.wait();
  }

  void send_without_leases(unsigned cause) {
    feed = std::async(std::launch::async, [this, cause] {
      const auto writer =
          must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic, .broker_timeout = 30s}));
      refuse_leases(cause);
      return send_directory(writer, rules, stop.get_token());
    });
  }

  [[nodiscard]] bool is_there(const std::string& name) const { return std::filesystem::exists(folder.file(name)); }

  /// Adds a record whose value is in a file of `folder`. Gives that file's path.
  std::string add_claim() {
    raw_message large;
    large.value = "a large value";
    must(check_in(folder.path(), 3)(large));
    kafka.produce(topic, {{.value = large.value, .headers = large.headers}});
    return folder.file(large.headers.at(0).value.value_or(""));
  }

  scratch_dir folder;
  scratch_dir elsewhere;
  directory_options rules{.directory = folder.path(), .logger = log.logger()};
  std::stop_source stop;
  std::future<expected<void>> feed;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(files, files_fixture)

BOOST_AUTO_TEST_CASE(another_users_upload_is_not_taken_while_it_stalls) {
  std::ofstream earlier{folder.file("earlier")};
  earlier << "be" << std::flush;
  send_without_leases(EACCES);
  AWAIT(log.has("does not tell whether they are still being written"));
  std::ofstream later{folder.file("later")};
  later << "ha" << std::flush;
  folder.write("whole", "whole");
  AWAIT(!is_there("whole"));
  BOOST_TEST(holds_for(5s, [this] { return is_there("earlier") && is_there("later"); }));
  earlier << "gun";
  earlier.close();
  later << "lf";
  later.close();
  AWAIT(std::filesystem::is_empty(folder.path()));
  std::multiset<std::optional<std::string>> sent;
  for (const auto& next : read_topic(topic))
    sent.insert(next.value);
  BOOST_CHECK(sent == (decltype(sent){"whole", "begun", "half"}));
}

BOOST_AUTO_TEST_CASE(no_line_is_lost_of_a_file_that_its_writer_opens_again_and_again) {
  folder.write(".weir-sent.crashed", "left by a crash\n");
  feed = std::async(std::launch::async, [this] {
    const auto writer = must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic}));
    return send_directory(writer, rules, stop.get_token());
  });
  std::set<std::string> missing{"left by a crash"};
  for (int number = 0; number < 1000; ++number) {
    std::ofstream{folder.file("log"), std::ios::app} << number << '\n';
    missing.insert(std::to_string(number));
    std::this_thread::sleep_for(1ms * (number % 9)); // The pauses are about as long as it takes to send the file.
  }
  AWAIT(std::filesystem::is_empty(folder.path()));
  stop.request_stop();
  must(feed.get());
  for (const auto& next : read_topic(topic))
    for (const auto& line : lines_of(next.value.value_or("")))
      missing.erase(line);
  BOOST_TEST(missing.empty(), missing.size() << " lines are lost");
}

BOOST_AUTO_TEST_CASE(a_file_system_without_leases_is_named_with_two_ways_on) {
  folder.write("first", "1");
  rules.until_end = true;
  send_without_leases(EAGAIN);
  BOOST_TEST(fails_with(feed.get(), errc::unsupported, "--assume-whole"));
  BOOST_TEST(is_there("first"));

  rules.assume_whole = true;
  send_without_leases(EAGAIN);
  must(feed.get());
  folder.write("second", "2");
  rules.assume_whole = false;
  rules.quiet_time = 100ms;
  rules.move_to = elsewhere.path();
  send_without_leases(EAGAIN);
  must(feed.get());
  BOOST_TEST(read_file(elsewhere.file("second")) == "2");
  BOOST_TEST(read_topic(topic).size() == 2U);
}

BOOST_AUTO_TEST_CASE(thousands_of_files_are_each_sent_once_and_temporary_ones_stay) {
  for (int i = 0; i < 2500; ++i)
    folder.write(std::to_string(i) + (i % 5 == 0 ? ".tmp" : ""), "x");
  rules.until_end = true;
  must(send_directory(must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic})), rules));
  std::set<std::optional<std::string>> names;
  const auto sent = read_topic(topic);
  for (const auto& next : sent)
    names.insert(next.key);
  BOOST_TEST((sent.size() == 2000U && names.size() == 2000U));
  BOOST_TEST(std::ranges::distance(std::filesystem::directory_iterator{folder.path()}) == 500);
}

BOOST_AUTO_TEST_CASE(a_claims_file_is_for_its_owner_alone) {
  using enum std::filesystem::perms;
  BOOST_CHECK((std::filesystem::status(add_claim()).permissions() & (group_all | others_all)) == none);
}

BOOST_AUTO_TEST_CASE(a_missing_claim_is_tried_again_and_then_fails_but_is_never_dropped) {
  const auto path = add_claim();
  std::filesystem::rename(path, elsewhere.file("claim"));
  options.on_malformed = on_malformed::drop;
  options.until_end = true;
  const sink receiver{system};
  BOOST_TEST(fails_with(spawn(receiver).wait(), errc::record_failed, "check_out"));
  options.interceptors = {check_out(folder.path(), 100ms)};
  BOOST_TEST(fails_with(spawn(receiver).wait(), errc::record_failed, "is missing after"));
  CHECK_SAME(committed(), offsets{0});

  options.interceptors = {check_out(folder.path())};
  const auto consumer = spawn(receiver);
  AWAIT(all_in_state(consumer, partition_state::retrying));
  std::filesystem::rename(elsewhere.file("claim"), path);
  must(consumer.wait());
  BOOST_REQUIRE(receiver.count() == 1U);
  BOOST_CHECK(receiver.deliveries().back().records.at(0).value == "a large value");
}

BOOST_AUTO_TEST_SUITE_END()
