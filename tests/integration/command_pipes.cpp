// SPDX-License-Identifier: Apache-2.0
// `weir consume` and `weir produce` at the two ends of a pipe.
#include "support/command_fixture.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>

using namespace weir;
using namespace weir::test;

namespace {

struct pipe_fixture : command_fixture {
  pipe_fixture() { BOOST_REQUIRE(mkfifo(pipe.c_str(), 0600) == 0); }

  [[nodiscard]] words consume(const words& more) const {
    return command("consume", source, concat({"-G", group, "--start-position", "beginning"}, more));
  }

  /// A reader that never reads. It also keeps a writer's `open` from blocking.
  [[nodiscard]] std::unique_ptr<std::FILE, int (*)(std::FILE*)> open_pipe() const {
    const int file = open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); // NOLINT(cppcoreguidelines-pro-type-vararg)
    if (file < 0)
      throw std::system_error{errno, std::generic_category(), "cannot open the pipe"};
    return {fdopen(file, "r"), std::fclose};
  }

  static int bytes_in(std::FILE* reader) {
    int count = 0;
    BOOST_REQUIRE(ioctl(fileno(reader), FIONREAD, &count) == 0); // NOLINT(cppcoreguidelines-pro-type-vararg)
    return count;
  }

  [[nodiscard]] std::int64_t committed() const { return kafka.committed(group, source, 1).at(0); }

  std::string source = kafka.create_topic(1);
  std::string target = kafka.create_topic(1);
  std::string pipe = files.file("pipe");
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_pipes, pipe_fixture)

BOOST_AUTO_TEST_CASE(lines_that_are_in_the_pipe_when_its_reader_dies_are_not_committed) {
  add_values(source, numbered(1000, 3000));
  auto reader = open_pipe();
  process consumer{consume({"--format", "value", "--commit-period", "100ms", "--batch-wait", "1h"}), pipe};
  AWAIT(bytes_in(reader.get()) >= 5 * 8);
  std::array<char, 5 * 7 + 2> taken{}; // Seven lines, and a part of the eighth.
  BOOST_REQUIRE(read(fileno(reader.get()), taken.data(), taken.size()) == std::ssize(taken));
  reader.reset();
  BOOST_TEST(ends_with(consumer.finish(), 0));
  BOOST_TEST(committed() == 7);
  CHECK_SAME(lines_of(run(consume({"--format", "value", "-e"})).output), numbered(1007, 3000));
}

BOOST_AUTO_TEST_CASE(an_interrupted_copy_that_is_run_again_loses_no_record) {
  add_values(source, {"0"});
  const auto copy = with_input(pipe, command("produce", target, {"--format", "json"}));
  auto observer = open_pipe();
  {
    process producer{copy};
    process consumer{consume({}), pipe};
    AWAIT(values_of(target).size() == 1);
    producer.signal(SIGSTOP);
    add_values(source, numbered(1, 3000));
    AWAIT(bytes_in(observer.get()) > 0);
    for (const auto* each : {&consumer, &producer})
      each->signal(SIGINT);
    producer.signal(SIGCONT);
    BOOST_TEST(ends_with(consumer.finish(), 0));
    const auto result = producer.finish(); // On a busy machine, the consumer may close the pipe too late for status 0.
    BOOST_TEST((ends_with(result, 0) || ends_with(result, 1, {"a signal stopped"})), result.errors);
  }
  BOOST_TEST(std::ssize(values_of(target)) >= committed());
  observer.reset();
  process producer{copy};
  process consumer{consume({"-e"}), pipe};
  BOOST_TEST(ends_with(consumer.finish(), 0));
  BOOST_TEST(ends_with(producer.finish(), 0));
  const auto arrived = values_of(target);
  const std::set distinct(arrived.begin(), arrived.end());
  BOOST_TEST(std::ranges::all_of(numbered(0, 3000), [&](const auto& value) { return distinct.contains(value); }));
}

BOOST_AUTO_TEST_CASE(a_copy_that_fails_commits_only_what_has_arrived) {
  add_values(source, concat(concat(numbered(0, 10), {std::string(5000, 'x')}), numbered(11, 3000)));
  target = kafka.create_topic_with({{"max.message.bytes", "2000"}});
  for (int attempt = 0; attempt < 2; ++attempt) {
    process producer{with_input(pipe, command("produce", target, {"--format", "json"}))};
    process consumer{consume({"-e"}), pipe};
    BOOST_TEST(ends_with(producer.finish(), 1, {"max.message.bytes"}));
    BOOST_TEST(ends_with(consumer.finish(), 0));
    BOOST_TEST(committed() == 10);
    CHECK_SAME(values_of(target), numbered(0, 10));
  }
}

BOOST_AUTO_TEST_CASE(after_a_signal_produce_sends_its_pipe_and_succeeds_only_if_that_was_all_of_the_input) {
  struct ending {
    int signal;
    std::string tail;
    bool closes;
    int status;
    words said;
  };
  for (const auto& [signal, tail, closes, status, said] :
       {ending{SIGINT, "", true, 0, {}},
        {SIGHUP, "100", true, 1, {"line 1001: it has no line end", "confirmed 1000 record"}},
        {SIGTERM, "", false, 1, {"line 1001: a signal stopped", "confirmed 1000 record"}}}) {
    const auto topic = kafka.create_topic(1);
    process producer{with_hangups(command("produce", topic))};
    producer.write("0\n");
    AWAIT(values_of(topic).size() == 1);
    producer.signal(SIGSTOP);
    producer.signal(signal);
    producer.write(as_lines(numbered(1, 1000)) + tail);
    if (closes)
      producer.close_input();
    producer.signal(SIGCONT);
    BOOST_TEST(ends_with(producer.finish(), status, said));
    CHECK_SAME(values_of(topic), numbered(0, 1000));
  }
}

BOOST_AUTO_TEST_CASE(at_their_defaults_produce_names_the_format_and_consume_commits_nothing) {
  add_values(source, {"tea", "rope"});
  process producer{with_input(pipe, command("produce", target))};
  process consumer{consume({"-e"}), pipe};
  BOOST_TEST(ends_with(producer.finish(), 2, {"line 1: ", "--format json", "--format value"}));
  BOOST_TEST(ends_with(consumer.finish(), 0));
  BOOST_TEST(committed() <= 0);
  BOOST_TEST(values_of(target).empty());
  const auto lines = run(consume({"-e"})).output;
  BOOST_TEST(ends_with(produce(target, lines, {"--format", "json"}), 0));
  BOOST_TEST(ends_with(produce(target, lines, {"--format", "value"}), 0));
  CHECK_SAME(values_of(target), concat({"tea", "rope"}, lines_of(lines)));
}

BOOST_AUTO_TEST_CASE(a_copy_places_a_key_where_its_later_records_go_whatever_the_number_of_partitions) {
  const auto keyed = as_lines(numbered(0, 40, "key", ":value"));
  const auto original = kafka.create_topic(4);
  BOOST_TEST(ends_with(produce(original, keyed, {"-K", ":"}), 0));
  kafka.produce(original, {{"keyless", std::nullopt, 3}});
  const auto lines = printed(original);
  for (const auto partitions : {3, 5}) {
    const auto copy = kafka.create_topic(partitions);
    BOOST_TEST(ends_with(produce(copy, lines, {"--format", "json"}), 0, {"--partitioner explicit"}));
    BOOST_TEST(ends_with(produce(copy, keyed, {"-K", ":"}), 0));
    std::map<std::string, offsets> places;
    for (const auto& record : records_of(copy))
      places[record["key"].dump()].push_back(record["partition"]);
    CHECK_SAME(places.extract("null").mapped(), offsets{3 % partitions});
    BOOST_TEST(places.size() == 40U);
    for (const auto& [key, found] : places)
      BOOST_TEST((found.size() == 2 && found[0] == found[1]), key);
  }
  BOOST_TEST(ends_with(
      produce(target, R"({"partition":3,"key":"k","message":"v"})", {"--format", "json", "--partitioner", "explicit"}),
      1, {"line 1: ", "partition"}));
}

BOOST_AUTO_TEST_CASE(a_claim_is_put_back_or_passed_on_but_never_printed_as_an_empty_value) {
  const scratch_dir claims;
  const std::string large(600'000, 'x');
  BOOST_TEST(ends_with(produce(source, large, {"--claim-dir", claims.path()}), 0));
  const auto plain = run(consume({"-e"}));
  BOOST_TEST(ends_with(plain, 1, {"--claim-dir", "--keep-claims"}));
  BOOST_TEST(plain.output.empty());
  BOOST_TEST(ends_with(produce(target, run(consume({"-e", "--keep-claims"})).output, {"--format", "json"}), 0));
  BOOST_CHECK(printed(target, {"--format", "value", "--claim-dir", claims.path()}) == large + '\n');
}

BOOST_AUTO_TEST_SUITE_END()
