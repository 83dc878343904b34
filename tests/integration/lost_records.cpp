// SPDX-License-Identifier: Apache-2.0
// A broker of the suite's own, which comes back from a crash without its last records.
#include "support/fixture.hpp"
#include "support/process.hpp"
#include "support/totals_fixture.hpp"

#include <weir/actors/pool.hpp>

#include <csignal>

using namespace weir;
using namespace weir::test;

namespace {

void run_lone_kafka(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), script("kafka"));
  arguments.insert(arguments.end(), {"--dir", kafka_dir("-lone")});
  const auto result = run(arguments);
  BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
}

struct crash_fixture : fixture {
  crash_fixture() : fixture{{{"bootstrap.servers", address_in("-lone")}}} {}

  [[nodiscard]] std::string segment() const {
    return kafka_dir("-lone") + "/broker-1/data/" + topic + "-0/00000000000000000000.log";
  }

  [[nodiscard]] std::vector<std::string> consume(const std::vector<std::string>& more) const {
    std::vector<std::string> words{"weir", "consume",  "-b",    kafka.address(),    "-t",       topic, "-p",
                                   "0",    "--format", "value", "--start-position", "beginning"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  /// Leaves the group with a commit at offset 0, and all other records in its done set.
  void finish_all_but_the_first() {
    const auto workers = must(spawn_pool<std::string, std::string>(
        system, {.order = pool_order::none, .logger = log.logger()}, [](const text_record& next) {
          return next.offset.value == 0 ? verdict::try_later("away", 1h) : verdict::done();
        }));
    const auto consumer = must(try_spawn());
    workers.read(consumer);
    AWAIT(consumer.status().counters.acknowledged == 999);
    must(consumer.stop());
  }

  void fill(std::int64_t count, std::int64_t value) const {
    broker{{{"bootstrap.servers", kafka.address()}}}.produce(
        topic, std::vector<input>(static_cast<std::size_t>(count), {int64_bytes(value), "key"}));
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(lost_records, crash_fixture)

// The readers share one crash, since a broker's start takes long.
BOOST_AUTO_TEST_CASE(a_log_that_was_cut_and_has_grown_again_is_noticed_and_so_is_its_replacement) {
  make_topic(1);
  fill(500, 1);
  const auto kept_bytes = read_file(segment()).size();
  fill(500, 2);
  const scratch_dir files;
  const auto region = example_words("totals", {"--store", files.file("store.db"), "--checkpoint-period", "50ms"});
  process follower{consume({"--value-type", "int64", "-G", unique_name("group")})};
  process groupless{consume({"--value-type", "int64"})};
  process strict{consume({"--value-type", "int64", "-G", unique_name("group"), "-X", "auto.offset.reset=none"})};
  process summing{region};
  for (auto* reader : {&follower, &groupless, &strict})
    reader->read_lines(1000);
  AWAIT(committed() == offsets{1000});
  options.group_id = unique_name("group");
  finish_all_but_the_first();

  const auto readers = {&follower, &groupless, &strict, &summing};
  for (const auto* reader : readers)
    reader->signal(SIGSTOP);
  run_lone_kafka({"kill", "1"});
  std::filesystem::resize_file(segment(), kept_bytes);
  run_lone_kafka({"start", "1"});
  fill(1000, 3);
  for (const auto* reader : readers)
    reader->signal(SIGCONT);

  BOOST_TEST(read_to_end().at(0).size() == 1500U);
  BOOST_TEST(contains(log.text(), "that list is not used, so they come again: the log was truncated"));
  const auto stopped = strict.finish();
  BOOST_TEST((stopped.status == 1 && contains(stopped.errors, "was truncated")), stopped.errors);
  for (const auto& refused : {summing.finish(), run(region)})
    BOOST_TEST((refused.status == 1 && contains(refused.errors, "weir checkpoints rewind")), refused.errors);
  for (auto* reader : {&follower, &groupless}) {
    AWAIT(contains(reader->errors(), "going on from 500"));
    reader->read_lines(2000);
  }

  // The leader's epoch has risen with the restart, and that of the new topic is lower.
  broker admin{{{"bootstrap.servers", kafka.address()}}};
  admin.delete_topic(topic);
  admin.create_topic(1, topic);
  fill(30, 4);
  for (auto* reader : {&follower, &groupless}) {
    const auto has_new_topic = [reader] { return contains(reader->output(), "4\n"); };
    while (!has_new_topic())
      reader->read_lines(lines_of(reader->output()).size() + 1);
    reader->read_lines(lines_of(reader->output().substr(0, reader->output().find("4\n"))).size() + 30);
    reader->signal(SIGTERM);
    const auto lines = lines_of(reader->finish().output);
    BOOST_TEST(std::ranges::count(lines, "3") >= 1000);
    BOOST_TEST(std::ranges::count(lines, "4") == 30);
  }
}

BOOST_AUTO_TEST_SUITE_END()
