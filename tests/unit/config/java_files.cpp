// SPDX-License-Identifier: Apache-2.0
// Files that work for Java's clients work here too, or are refused where Weir would silently do something else.
#include "support/checks.hpp"
#include "support/scratch_dir.hpp"

#include <weir/config/configuration.hpp>
#include <weir/config/detail/producer_settings.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/kafka/library.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

struct java_file : scratch_dir {
  expected<settings> for_consumer(const std::string& text) {
    return make_settings({.brokers = "localhost:9092",
                          .topics = {"a"},
                          .group_id = "g",
                          .properties = overrides,
                          .properties_file = write("client.properties", text)},
                         library);
  }

  expected<producer_settings> for_producer(const std::string& text) {
    producer_options options;
    options.brokers = "localhost:9092";
    options.properties = overrides;
    options.properties_file = write("client.properties", text);
    return make_producer_settings(options, library, {});
  }

  property_map overrides;
  client_library library = kafka::loaded_library();
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(java_files, java_file)

BOOST_AUTO_TEST_CASE(what_would_change_bytes_placement_or_security_is_refused_until_it_is_cancelled) {
  for (const auto& [name, value] : property_map{{"value.serializer", "com.example.AvroSerializer"},
                                                {"key.serializer", "com.example.KeySerializer"},
                                                {"partitioner.class", "com.example.ByCountry"},
                                                {"interceptor.classes", "com.example.Encrypt"},
                                                {"partitioner.ignore.keys", "true"},
                                                {"value.serializer.encoding", "UTF-16"},
                                                {"ssl.enabled.protocols", "TLSv1.3"},
                                                {"ssl.engine.factory.class", "com.example.Engine"}}) {
    const auto text = std::string{"security.protocol=SSL\n"}.append(name).append("=").append(value);
    overrides = {};
    BOOST_TEST(fails_with(for_producer(text), errc::unsupported, "client.properties:2: " + name));
    overrides = {{name, ""}};
    BOOST_TEST(for_producer(text).has_value(), name);
  }
  overrides = {};
  BOOST_TEST(fails_with(for_consumer("interceptor.classes=com.example.Decrypt"), errc::unsupported, "Java class"));
  BOOST_TEST(fails_with(for_consumer("deserializer.encoding=ISO-8859-1"), errc::unsupported, "does not convert"));
}

BOOST_AUTO_TEST_CASE(what_changes_nothing_is_passed_over) {
  const std::string text =
      "security.protocol=SSL\nssl.enabled.protocols=TLSv1.2,TLSv1.3\nssl.protocol=TLSv1.3\nserializer.encoding=utf8\n"
      "partitioner.class=org.apache.kafka.clients.producer.internals.DefaultPartitioner\n"
      "interceptor.classes=io.confluent.monitoring.clients.interceptor.MonitoringProducerInterceptor\n";
  BOOST_TEST(must(for_producer(text + "deserializer.encoding=UTF-16")).connection.property("partitioner") ==
             "murmur2_random");
  BOOST_TEST(must(for_consumer(text + "value.serializer=com.example.AvroSerializer")).interceptors.empty());
}

BOOST_AUTO_TEST_CASE(a_region_does_not_ignore_the_partitioner_of_its_output) {
  auto consumer = must(for_consumer("partitioner.class=com.example.ByCountry"));
  region_traits traits;
  traits.output_topics = {"out"};
  BOOST_TEST(fails_with(settle_region(consumer, {.store = "unopened.db"}, traits, library), errc::unsupported,
                        "partitioner.class"));
}

BOOST_AUTO_TEST_CASE(tls_or_a_login_without_a_security_protocol_is_refused) {
  for (const std::string text : {"ssl.cipher.suites=AES", "ssl.protocol=TLSv1.3", "sasl.username=me"}) {
    BOOST_TEST(fails_with(for_consumer(text), errc::invalid_option, "security.protocol is not set"));
    BOOST_TEST(fails_with(for_producer(text), errc::invalid_option, "client.properties:1"));
    BOOST_TEST(for_consumer(text + "\nsecurity.protocol=PLAINTEXT").has_value());
  }
}

BOOST_AUTO_TEST_CASE(a_protocol_that_librdkafka_is_unsafe_for_gives_way_to_the_eager_one) {
  library.version = {2, 0, 2};
  for (const std::string text :
       {"partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
        "group.protocol=consumer"}) {
    const auto taken = must(for_consumer(text));
    BOOST_CHECK(taken.group_protocol == group_protocol::eager && taken.properties.empty());
    BOOST_TEST(contains(taken.warnings.at(0), "client.properties:1: " + text.substr(0, text.find('='))));
  }
}

BOOST_AUTO_TEST_CASE(limits_below_those_of_librdkafka_are_raised_to_them) {
  const auto taken = must(for_consumer("fetch.max.bytes=500\nmax.poll.interval.ms=5000"));
  BOOST_TEST(taken.property("fetch.max.bytes") == "1000000");
  BOOST_TEST(taken.property("max.poll.interval.ms") == "45000");
  BOOST_TEST(taken.revoke_timeout.count() == 4000);
}

BOOST_AUTO_TEST_CASE(a_reset_by_duration_takes_iso_8601) {
  for (const auto& [text, age] : std::map<std::string, std::chrono::milliseconds>{
           {"PT1H", 1h}, {"P2DT3H4M", 51h + 4min}, {"pt0.5s", 500ms}, {"PT0S", 0ms}}) {
    const auto taken = must(for_consumer("auto.offset.reset=by_duration:" + text));
    BOOST_CHECK(taken.reset == offset_reset::by_duration && taken.reset_duration == age && taken.properties.empty());
  }
  for (const std::string text : {"", ":", ":P", ":PT", ":1h", ":-PT1H", ":P1M", ":P999999999D"})
    BOOST_TEST(fails_with(for_consumer("auto.offset.reset=by_duration" + text), errc::invalid_option, "ISO 8601"));
  BOOST_TEST(for_producer("auto.offset.reset=by_duration:PT1H").has_value());
}

BOOST_AUTO_TEST_CASE(a_token_url_without_a_client_is_refused) {
  BOOST_TEST(fails_with(for_consumer("security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
                                     "sasl.oauthbearer.token.endpoint.url=https://localhost/token"),
                        errc::invalid_option, "needs sasl.oauthbearer.client.id"));
}

BOOST_AUTO_TEST_CASE(a_directory_provides_values_and_an_unknown_provider_is_refused) {
  write("mount/id", "${env:me}\n");
  BOOST_TEST(must(for_consumer("client.id=${directory:" + file("mount") + ":id}")).client_id == "${env:me}");
  BOOST_TEST(fails_with(for_consumer("client.id=${directory:" + file("mount") + ":none}"), errc::invalid_option,
                        "mount/none"));
  BOOST_TEST(fails_with(for_consumer("config.providers=vault\nclient.id=${vault:a:b}"), errc::unsupported, "'vault'"));
}

BOOST_AUTO_TEST_CASE(the_applications_own_names_come_in_one_message_and_can_be_passed_over) {
  const std::string text = "topic.name=orders\napp.threads=4\nsecurity.protocol=SSL\nssl.key.password=a\nMode=b\n";
  for (const auto* part : {":1: unknown property 'topic.name';", ":2: unknown property 'app.threads';",
                           ":5: unknown property, not shown", "-X ignore.unknown.properties=true"})
    BOOST_TEST(fails_with(for_consumer(text), errc::invalid_option, part));
  overrides = {{"ignore.unknown.properties", "true"}};
  BOOST_TEST(contains(must(for_consumer(text)).warnings.at(0), "'app.threads'"));
  BOOST_TEST(!must(for_producer(text)).connection.properties.contains("ignore.unknown.properties"));
  BOOST_TEST(fails_with(for_consumer(text + "auto.ofset.reset=earliest"), errc::invalid_option, "auto.offset.reset"));
  BOOST_TEST(fails_with(for_consumer(text + "ssl.pinned.key=k"), errc::invalid_option, "never ignored"));
}

BOOST_AUTO_TEST_CASE(only_values_known_to_be_harmless_are_shown) {
  library.refusal = [](auto&&...) { return std::string{}; }; // Debian's librdkafka is built without OIDC.
  const auto taken = must(for_consumer("security.protocol=SASL_SSL\nsasl.oauthbearer.extensions=key=xyzzy\n"
                                       "schema.registry.request.header.Authorization=Bearer xyzzy\n"
                                       "schema.registry.pin=1234\nsasl.kerberos.kinit.cmd=echo xyzzy | kinit\n"
                                       "schema.registry.url=https://u:xyzzy@host/?key=xyzzy\nfetch.min.bytes=7"));
  property_map shown;
  for (const auto& next : describe_configuration(taken, client_role::consumer).settings) {
    BOOST_TEST(!contains(next.value, "xyzzy"), next.name);
    shown[next.name] = next.value;
  }
  BOOST_TEST(shown.at("schema.registry.pin") == "********");
  BOOST_TEST(shown.at("schema.registry.url") == "https://********@host/?********");
  BOOST_TEST(shown.at("fetch.min.bytes") == "7");
  BOOST_TEST(shown.at("security.protocol") == "SASL_SSL");
}

BOOST_AUTO_TEST_CASE(a_malformed_record_is_not_dropped_unless_that_is_asked_for) {
  consumer_options options{.brokers = "localhost:9092", .topics = {"a"}};
  BOOST_CHECK(must(make_settings(options, library)).on_malformed == on_malformed::stop);
  options.dead_letter_topic = "letters";
  BOOST_CHECK(must(make_settings(options, library)).on_malformed == on_malformed::dead_letter);
}

BOOST_AUTO_TEST_SUITE_END()
