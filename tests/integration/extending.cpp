// SPDX-License-Identifier: Apache-2.0

// Plugins, and the example that writes to PostgreSQL.

#include "support/fixture.hpp"
#include "support/process.hpp"

#include <weir/weir.hpp>

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

process_result run_with_input(std::vector<std::string> words, const std::string& lines) {
  process running{std::move(words)};
  running.write(lines);
  running.close_input();
  return running.finish();
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(extending, fixture)

BOOST_AUTO_TEST_CASE(the_command_loads_the_example_plugin_in_both_directions) {
  make_topic(3);
  const scratch_dir application;
  std::filesystem::create_directories(application.path() + "/etc/libs");
  std::filesystem::copy(beside_tests("plugin.so"), application.path() + "/etc/libs");
  const std::vector<std::string> produce{"weir",       "produce",
                                         "-b",         kafka.address(),
                                         "-t",         topic,
                                         "--user-lib", beside_tests("plugin.so"),
                                         "-X",         "value.serializer=hex",
                                         "-X",         "partitioner.class=last"};
  const auto sent = run_with_input(produce, "00ff41\n");
  BOOST_TEST(sent.status == 0, sent.errors);
  BOOST_TEST(contains(run_with_input(produce, "0g\n").errors, "not pairs of hexadecimal digits"));
  kafka.produce(topic, {{std::nullopt, "gone"}});
  const auto stored = read_topic(topic).at(1);
  BOOST_CHECK(stored.partition == 2 && stored.value == std::string("\0\xff"
                                                                   "A",
                                                                   3));
  const auto read = run({"weir", "consume", "-b", kafka.address(), "-t", topic, "--start-position", "beginning", "-e",
                         "--format", "value", "--application-dir", application.path(), "-X", "value.deserializer=hex",
                         "-X", "interceptor.classes=no-tombstones"});
  BOOST_TEST(read.output == "00ff41\n", read.errors);
}

BOOST_AUTO_TEST_CASE(a_plugin_that_cannot_work_is_refused_with_the_cause) {
  make_topic(1);
  const scratch_dir files;
  for (const auto& [path, code, reason] : std::vector<std::tuple<std::string, errc, std::string>>{
           {beside_tests("other_version.so"), errc::unsupported,
            "version 2 of the plugin interface, but this Weir has 1"},
           {beside_tests("no_symbol.so"), errc::invalid_option, "lacks the symbol weir_plugin_interface"},
           {files.path() + "/absent.so", errc::invalid_option, "absent.so: No such file"},
           {files.write("text.so", "This is no shared object."), errc::invalid_option, "cannot load the plugin"}}) {
    options.user_libs = {path};
    BOOST_TEST(fails_with(try_spawn(), code, reason));
  }
  options.user_libs = {beside_tests("plugin.so")};
  options.properties["key.deserializer"] = "hax";
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "which no plugin has registered; there are hex"));
  options.properties["key.deserializer"] = "com.example.Deserializer";
  BOOST_TEST(contains(must(try_spawn()).configuration().warnings.back(), "key.deserializer is ignored"));
  options.plugins.codecs["hex"] = {};
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "'hex' is registered already"));
}

BOOST_AUTO_TEST_CASE(a_codec_of_the_registry_leaves_dead_letters_their_bytes) {
  make_topic(1);
  kafka.produce(topic, {{"v1:tea"}, {"coffee"}});
  options.plugins.codecs["framed"].decode = [](std::string_view bytes, std::string& out) -> expected<void> {
    if (!bytes.starts_with("v1:"))
      return fail(errc::malformed_record, "it has no frame");
    out = bytes.substr(3);
    return {};
  };
  options.properties.insert({{"value.deserializer", "framed"}, {"value.serializer", "framed"}});
  options.on_malformed = on_malformed::dead_letter;
  options.dead_letter_topic = kafka.create_topic(1);
  options.until_end = true;
  const sink receiver{system};
  must(spawn(receiver).wait());
  BOOST_CHECK(receiver.count() == 1 && receiver.deliveries().at(0).records.at(0).value == "tea");
  BOOST_TEST(*read_topic(options.dead_letter_topic).at(0).value == "coffee");
}

BOOST_AUTO_TEST_CASE(each_order_is_stored_once_through_a_database_restart_and_a_kill) {
  const scratch_dir home;
  const auto server = [&](const char* action) {
    BOOST_REQUIRE(run({script("postgres"), action, home.path()}).status == 0);
  };
  server("up");
  const std::shared_ptr<void> guard{nullptr, [&](void*) { run({script("postgres"), "down", home.path()}); }};
  const auto url = lines_of(read_file(home.path() + "/url")).at(0);
  const auto ask_database = [&](const std::string& query) { return run({"/usr/bin/psql", url, "-Atc", query}).output; };
  const auto count = [&] { return std::stoi("0" + ask_database("SELECT count(*) FROM orders")); };
  make_topic(3);
  const auto dead = kafka.create_topic(1);
  int sent = 0;
  const auto order = [&](int more) {
    std::vector<input> records;
    for (; more > 0; --more, ++sent)
      records.push_back({R"({"id":)" + std::to_string(sent) + R"(,"customer":"o'; --","cents":2})", {}, sent % 3});
    kafka.produce(topic, records);
  };
  const auto words = example_words(
      "orders_to_postgres", {"--database", url, "--dead-letters", dead, "-X", "auto.commit.interval.ms=3600000"});
  order(6000);
  process first{words};
  AWAIT(count() > 0);
  server("stop");
  order(600);
  AWAIT(contains(first.errors(), "starts again from offset"));
  server("start");
  AWAIT(count() >= sent);
  first.signal(SIGKILL);
  order(600);
  kafka.produce(topic, {{"{"},
                        {R"({"id":1,"customer":"\u0000","cents":1})"},
                        {R"({"id":1.5,"customer":"a","cents":1})"},
                        {std::nullopt, "key"}});
  auto last = words;
  last.emplace_back("-e");
  const auto result = run(last);
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(ask_database("SELECT count(*), count(DISTINCT id), sum(cents), min(customer) FROM orders") ==
             "7200|7200|14400|o'; --\n");
  BOOST_TEST(read_topic(dead).size() == 4U);
}

BOOST_AUTO_TEST_SUITE_END()
