// SPDX-License-Identifier: Apache-2.0
// Where settings come from, and weir check.
#include "support/fixture.hpp"
#include "support/process.hpp"
#include "support/sockets.hpp"

#include <sstream>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

BOOST_FIXTURE_TEST_SUITE(configuring, fixture)

BOOST_AUTO_TEST_CASE(options_win_over_the_file_the_file_over_the_caf_section_and_that_over_the_secrets) {
  make_topic(1, 3);
  const scratch_dir files;
  const scratch_dir secrets;
  for (const auto* name : {"group.id", "client.id", "fetch.max.wait.ms", "fetch.min.bytes"})
    secrets.write(name, "4\n");
  options.secrets_dir = secrets.path();
  options.properties_file =
      files.write("client.properties",
                  "group.id=2\nclient.id=2\nvalue.deserializer=org.apache.kafka.common.serialization.LongDeserializer");
  options.config_section = "kafka";
  options.brokers.clear();
  const auto entries = "bootstrap-servers = [\"" + kafka.address() +
                       "\"]\ngroup_id = \"3\"\nclient-id = \"3\"\nfetch { wait-max-ms = 3 }\n";
  std::istringstream text{CAF_MAJOR_VERSION >= 1 ? "kafka {\n" + entries + "}\n" : "[kafka]\n" + entries};
  caf::actor_system_config application;
  register_types(application);
  BOOST_REQUIRE(!application.parse(std::vector<std::string>{}, text));
  caf::actor_system own{application};
  const auto consumer = must(spawn_consumer<std::string, std::string>(own, options));
  std::map<std::string, std::string> found;
  for (const auto& [name, value, origin] : consumer.configuration().settings)
    found[name].append(value).append(" from ").append(origin);
  BOOST_TEST(found["group.id"] == options.group_id + " from the option group_id");
  BOOST_TEST(found["client.id"] == "2 from " + options.properties_file + ":2");
  BOOST_TEST(found["fetch.wait.max.ms"] == "3 from the CAF section kafka");
  BOOST_TEST(contains(found["fetch.min.bytes"], "4 from " + secrets.path()));
  BOOST_TEST(contains(log.text(), "value.deserializer stands for int64, but the consumer's C++ type wins"));
  options.config_section = "kafak";
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "has nothing under 'kafak'"));
}

BOOST_AUTO_TEST_CASE(weir_consume_takes_brokers_and_types_from_a_file_unless_a_flag_says_otherwise) {
  make_topic(1, 1, "\0\0\0\0\0\0\1\0"s);
  const scratch_dir files;
  const auto file =
      files.write("app.properties", "bootstrap.servers = " + kafka.address() + "\r\ngroup.id: " + options.group_id +
                                        "\r\nauto.offset.reset=earliest\r\nmax.poll.records=10\r\nvalue.deserializer="
                                        "org.apache.kafka.common.serialization.LongDeserializer\r\n");
  BOOST_TEST(
      run({"weir", "consume", "-F", file, "-t", topic, "-e", "--format", "value", "-G", options.group_id}).output ==
      "256\n");
  CHECK_SAME(committed(), offsets{1});
  BOOST_TEST(run({"weir", "consume", "-F", file, "-t", topic, "-e", "--format", "value", "-G", unique_name("group"),
                  "--value-type", "blob"})
                 .output == "AAAAAAAAAQA=\n");
}

BOOST_AUTO_TEST_CASE(weir_check_offline_prints_each_setting_with_its_origin_and_does_not_connect) {
  const scratch_dir files;
  const closed_port nobody;
  const auto file =
      files.write("app.properties", "bootstrap.servers=" + nobody.address() +
                                        "\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"
                                        "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule "
                                        "required username='me' password='hunter2';\nclient.id=a\\u001bb\n"
                                        "schema.registry.url=https://me:hunter2@registry.example\n");
  const auto result = run({"weir", "check", "-F", file, "--offline"});
  BOOST_TEST(result.status == 0, result.errors);
  const auto line_of = [&](const std::string& start) {
    return lines_of(result.output.substr(result.output.find(start))).at(0);
  };
  BOOST_TEST(line_of("bootstrap.servers=" + nobody.address()).ends_with("# " + file + ":1"));
  BOOST_TEST(line_of("sasl.password=********").ends_with(file + ":4"));
  BOOST_TEST(contains(result.output, R"(client.id=a\u001bb)"));
  BOOST_TEST(!contains(result.output + result.errors, "hunter2"));
  const auto mistyped = run({"weir", "check", "-F", files.write("typo.properties", "\ngroup.idd=g")});
  BOOST_TEST(mistyped.status == 2);
  BOOST_TEST(contains(mistyped.errors, "typo.properties:2"));
}

BOOST_AUTO_TEST_CASE(weir_check_names_the_true_cause_when_only_the_properties_name_the_topic) {
  const scratch_dir files;
  const closed_port nobody;
  const auto file = files.write("bucket.properties", "bootstrap.servers=" + nobody.address() +
                                                         "\nbucket.priority.topic=orders\nbucket.priority.bucket=gold\n"
                                                         "bucket.priority.buckets=gold,tin\n"
                                                         "bucket.priority.allocation=70%,30%\n");
  const auto sound = run({"weir", "check", "-F", file, "--offline"});
  BOOST_TEST(sound.status == 0, sound.errors);
  const auto wrong = run({"weir", "check", "-F", file, "--offline", "-b", "kafka:99999"});
  BOOST_TEST(wrong.status == 2);
  BOOST_TEST(contains(wrong.errors, "'kafka:99999' is not HOST:PORT"), wrong.errors);
}

BOOST_AUTO_TEST_CASE(weir_check_explains_a_name_a_port_a_topic_a_partition_and_a_single_replica) {
  make_topic(1);
  const auto single = run({"weir", "check", "-b", kafka.address(), "-t", topic, "-G", options.group_id});
  BOOST_TEST(single.status == 0, single.errors);
  BOOST_TEST(contains(single.output, "ok: " + kafka.address() + ": connected"));
  BOOST_TEST(contains(single.output, "warning: the topic '" + topic + "' has replication factor 1"));
  const closed_port nobody;
  const std::vector<std::pair<std::vector<std::string>, std::string>> faults{
      {{"-b", "no..such..name:9092"}, "name lookup failed for no..such..name"}, // No resolver is asked for such a name.
      {{"-b", nobody.address(), "--broker-timeout", "1s"}, "Connection refused"},
      {{"-b", kafka.address(), "-t", "missing"}, "the topic 'missing' does not exist"},
      {{"-b", kafka.address(), "-t", topic, "-p", "4"}, "has no partition 4"}};
  for (auto [flags, cause] : faults) {
    flags.insert(flags.begin(), {"weir", "check"});
    const auto result = run(flags);
    BOOST_TEST(result.status == 1);
    BOOST_TEST(contains(result.output.substr(result.output.find("problem: ")), cause));
  }
}

BOOST_AUTO_TEST_CASE(the_assignor_of_kafkas_sample_file_works_with_any_librdkafka) {
  make_topic(1, 2);
  const scratch_dir files;
  options.properties_file =
      files.write("consumer.properties",
                  "partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor\n");
  CHECK_SAME(read_to_end()[0], range(0, 2));
}

BOOST_AUTO_TEST_CASE(weir_check_creates_no_topic) {
  const auto missing = unique_name("missing");
  const auto result = run({"weir", "check", "-b", kafka.address(), "-t", missing, "-G", options.group_id, "-X",
                           "allow.auto.create.topics=true"});
  BOOST_TEST(contains(result.output, "does not exist"));
  kafka.create_topic(1); // The controller would have created the other one before this.
  BOOST_TEST(kafka.replicas_of({missing, 0}).leader == -1);
}

BOOST_AUTO_TEST_SUITE_END()
