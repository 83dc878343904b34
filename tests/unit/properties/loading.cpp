// SPDX-License-Identifier: Apache-2.0
#include "unit/properties/workspace.hpp"

#include <unistd.h>

#include <array>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(property_loading, workspace)

BOOST_AUTO_TEST_CASE(each_source_wins_over_the_later_ones_under_any_name) {
  write("secrets/bootstrap.servers", "secrets:1");
  sources.secrets_dir = file("secrets");
  sources.options = {{"bootstrap.servers", {"options:1", "brokers"}}};
  sources.properties = {{"metadata.broker.list", "properties:1"}};
  sources.section = {{"metadata.broker.list", {" section:1 ", "app.kafka"}}};
  const auto* text = "consumer.bootstrap.servers=file:1";
  BOOST_TEST(must(load(text)).kafka.at("bootstrap.servers").origin == "brokers");
  sources.options.at("bootstrap.servers").value.clear();
  BOOST_TEST(settings_of(text) == "bootstrap.servers=properties:1");
  sources.properties.clear();
  BOOST_TEST(settings_of(text) == "bootstrap.servers=file:1");
  BOOST_TEST(settings_of("") == "bootstrap.servers=section:1");
  sources.section.clear();
  BOOST_TEST(settings_of("") == "bootstrap.servers=secrets:1");
}

BOOST_AUTO_TEST_CASE(two_names_in_one_source_must_agree) {
  BOOST_TEST(settings_of("metadata.broker.list=a:1, b:1\nbootstrap.servers=a:1,b:1") == "bootstrap.servers=a:1,b:1");
  sources.properties = {{"fetch.wait.max.ms", "3"}};
  BOOST_TEST(refuses("fetch.max.wait.ms=1\nfetch.wait.max.ms=2",
                     "properties:2: fetch.wait.max.ms and fetch.max.wait.ms (" + file("client.properties:1)")));
}

BOOST_AUTO_TEST_CASE(a_repeated_name_wins_with_a_warning) {
  BOOST_TEST(settings_of("group.id=a\ngroup.id=b") == "group.id=b");
  BOOST_TEST(contains(warning_of("group.id=a\ngroup.id=b\ngroup.id=b "), "properties:2: group.id replaces"));
}

BOOST_AUTO_TEST_CASE(an_empty_file_and_a_quoted_value_get_a_warning) {
  BOOST_TEST(contains(warning_of("# nothing"), "holds no properties"));
  BOOST_TEST(contains(warning_of("group.id='g'"), ":1: group.id is in quotes"));
  BOOST_TEST(settings_of("group.id='g'") == "group.id='g'");
}

BOOST_AUTO_TEST_CASE(prefixes_select_by_role) {
  const auto* text = "consumer.client.id=c\nclient.id=any\nproducer.client.id=p\nproduce.offset.report=true";
  BOOST_TEST(settings_of(text) == "client.id=c|produce.offset.report=true");
  role = client_role::producer;
  BOOST_TEST(settings_of(text) == "client.id=p|produce.offset.report=true");
}

BOOST_AUTO_TEST_CASE(java_names_and_forms_become_those_of_librdkafka) {
  for (const auto& [text, wanted] : std::initializer_list<std::pair<const char*, const char*>>{
           {"bootstrap.servers=\"PLAINTEXT://a:1, [::1]:2\" ", "bootstrap.servers=a:1,[::1]:2"},
           {"bootstrap.servers=ssl://a:1\nsecurity.protocol=ssl", "bootstrap.servers=a:1|security.protocol=SSL"},
           {"sasl.mechanisms=scram-sha-256", "sasl.mechanism=SCRAM-SHA-256"},
           {"topic.auto.offset.reset=NONE", "auto.offset.reset=error"},
           {"ssl.endpoint.identification.algorithm=", "ssl.endpoint.identification.algorithm=none"},
           {"receive.buffer.bytes=-1\nacks=all", "request.required.acks=all|socket.receive.buffer.bytes=0"},
           {"group.protocol=CLASSIC", "group.protocol=classic"},
           {"enable.auto.commit=true\nauto.commit.interval.ms=900",
            "auto.commit.interval.ms=900|enable.auto.commit=true"},
           {"partition.assignment.strategy=org.apache.kafka.clients.consumer.RoundRobinAssignor, range",
            "partition.assignment.strategy=roundrobin,range"}})
    BOOST_TEST(settings_of(text) == wanted);
}

BOOST_AUTO_TEST_CASE(a_mix_of_assignors_is_cut_to_the_kind_of_the_first) {
  const auto* text = "partition.assignment.strategy=RangeAssignor,CooperativeStickyAssignor";
  BOOST_TEST(settings_of(text) == "partition.assignment.strategy=range");
  BOOST_TEST(contains(warning_of(text), "mixes eager and cooperative"));
  BOOST_TEST(refuses("partition.assignment.strategy=StickyAssignor", "'StickyAssignor'", errc::unsupported));
}

BOOST_AUTO_TEST_CASE(an_older_librdkafka_is_spared_the_names_that_it_lacks) {
  for (const auto* name : {"client.dns.lookup", "group.remote.assignor", "enable.metrics.push"})
    library.names.erase(name);
  BOOST_TEST(settings_of("client.dns.lookup=use_all_dns_ips\nenable.metrics.push=false").empty());
  BOOST_TEST(refuses("client.dns.lookup=resolve_canonical_bootstrap_servers_only", "2.2.0", errc::unsupported));
  BOOST_TEST(refuses("group.remote.assignor=uniform", "needs a later librdkafka", errc::unsupported));
}

BOOST_AUTO_TEST_CASE(each_mistake_is_named_with_its_line) {
  for (const auto& [text, part] : std::initializer_list<std::pair<const char*, const char*>>{
           {"\ngruop.id=a", ":2: unknown property 'gruop.id'; the nearest known name is group.id"},
           {"BOOTSTRAP_SERVERS=a", "the nearest known name is bootstrap.servers"},
           {"spring.kafka.consumer.auto-offset-reset=latest", "plain key is auto.offset.reset"},
           {"ssl.ca.location=nonessl.key.location=k",
            ":1: two properties are fused on one line; start a new line before ssl.key.location"},
           {"group.id=g\\\nacks=all", "start a new line before acks"},
           {"sasl.jaas.config=M required;client.id=c", "start a new line before client.id"},
           {"producer.linger.ms=5group.id=g", "start a new line before group.id"},
           {"sasl.mechanism='PLAIN'", "is in quotes"},
           {"group.id={{GROUP}}", ":1: group.id holds the unfilled template '{{GROUP}}'"},
           {"bootstrap.servers=SASL_SSL://a:1", "set it to SASL_SSL"},
           {"bootstrap.servers=SSL://a:1\nsecurity.protocol=sasl_plaintext", "security.protocol is plaintext"},
           {"zookeeper.connect=z:2181", "name the brokers in bootstrap.servers"},
           {"\n\nfetch.max.wait.ms=-4", ":3: fetch.max.wait.ms cannot be '-4'"},
           {"session.timeout.ms=45s", "whole number"},
           {"session.timeout.ms=4294967297", "whole number"},
           {"linger.ms=0,5", "without a unit or separators"},
           {"max.poll.records=0", "whole number from 1"},
           {"client.id=a\\u0000b", "zero byte"},
           {"isolation.level=\\u001b[2J", "'\\u001b[2j'"},
           {"client.id=${file:/no/such:k}\nssl.ca.location=/no/such\ngruop.id=a", ":3: unknown property"}})
    BOOST_TEST(refuses(text, part));
}

BOOST_AUTO_TEST_CASE(ignored_names_get_one_warning_for_each_kind) {
  const auto java = warning_of("max.block.ms=1\nssl.protocol=TLSv1.3");
  BOOST_TEST(contains(java, "max.block.ms ("));
  BOOST_TEST(contains(java, "ssl.protocol ("));
  BOOST_TEST(
      contains(warning_of("zookeeper.connect=z\nzookeeper.sync.time.ms=1\nbootstrap.servers=a"), ":1: zookeeper"));
}

BOOST_AUTO_TEST_CASE(settings_for_records_do_not_reach_librdkafka) {
  const auto* text = "key.deserializer=org.apache.kafka.common.serialization.IntegerDeserializer\n"
                     "value.deserializer=com.example.StringDeserializer\n"
                     "serializer.class=kafka.serializer.StringEncoder\n"
                     "max.poll.records=20\nbasic.auth.user.info=u:p";
  const auto loaded = must(load(text));
  BOOST_TEST(loaded.kafka.empty());
  BOOST_TEST(loaded.codecs.at("basic.auth.user.info").value == "u:p");
  BOOST_TEST(loaded.max_poll_records.value == "20");
  BOOST_TEST(loaded.key_codec.value == "int32");
  BOOST_TEST(loaded.value_codec.value.empty());
  BOOST_TEST(loaded.plugins.at("value.deserializer").value == "com.example.StringDeserializer");
  role = client_role::producer;
  BOOST_TEST(must(load(text)).value_codec.value == "string");
}

BOOST_AUTO_TEST_CASE(only_three_kinds_of_reference_expand) {
  write("other", "id={applicationDir}/x \n");
  BOOST_TEST(value_in("client.id=$A ${B} {c} ${file:" + file("other") + ":id}", "client.id") ==
             "$A ${B} {c} /opt/app/x");
  const char* search_path = std::getenv("PATH"); // NOLINT(concurrency-mt-unsafe)
  BOOST_TEST(value_in("client.id=${env:PATH}", "client.id") == (search_path ? search_path : "not set"));
  sources.application_dir = file("");
  BOOST_TEST(value_in("client.id=${file:{applicationDir}other:id}", "client.id") == file("/x"));
  BOOST_TEST(refuses("client.id=${env:NO_PASSWORD_SET}", "'NO_PASSWORD_SET' is not set"));
  BOOST_TEST(refuses("client.id=${file:{applicationDir}other:no}", "has no key 'no'"));
  BOOST_TEST(refuses("client.id=${env:PATH", "closing brace"));
}

BOOST_AUTO_TEST_CASE(values_from_code_are_not_trimmed_and_options_not_expanded) {
  sources.options = {{"group.id", {"{applicationDir} ", "group_id"}}};
  sources.properties = {{"client.id", "{{a}} {applicationDir} "}};
  BOOST_TEST(settings_of("") == "client.id={{a}} /opt/app |group.id={applicationDir} ");
}

BOOST_AUTO_TEST_CASE(input_past_a_limit_is_refused) {
  BOOST_TEST(refuses("client.id=${file:" + file("client.properties") + ":client.id}", "loop"));
  std::string references = "client.id=";
  std::string lines;
  for (int i = 0; i <= 1000; ++i) {
    references += "{applicationDir}";
    lines += "client.id=a\n";
  }
  BOOST_TEST(refuses(references, "more than 1000 references"));
  BOOST_TEST(refuses(lines, ":1001: the file has more than 1000"));
  for (const auto& [name, part] : {std::pair<std::string, std::string>{"/dev/zero", "larger than 1 MiB"},
                                   {file(""), "directory"},
                                   {file("none"), "No such file"}})
    BOOST_TEST(fails_with(load_properties({.file = name}, role, library), errc::invalid_option, part));
}

BOOST_AUTO_TEST_CASE(the_file_may_be_a_pipe) {
  std::array<int, 2> ends{};
  BOOST_TEST_REQUIRE(pipe(ends.data()) == 0);
  BOOST_TEST(::write(ends[1], "group.id=g", 10) == 10);
  close(ends[1]);
  const auto loaded = load_properties({.file = "/dev/fd/" + std::to_string(ends[0])}, role, library);
  close(ends[0]);
  BOOST_TEST(must(loaded).kafka.at("group.id").value == "g");
}

BOOST_AUTO_TEST_CASE(a_kubernetes_mount_is_read_literally) {
  write("mount/..2030_01_01/sasl.password", "${env:A} {{b}}\\\n\n");
  write("mount/..2030_01_01/ssl.ca.location", file("mount/company.roots") + "\r\n");
  std::filesystem::create_directory_symlink("..2030_01_01", file("mount/..data"));
  for (const std::string name : {"sasl.password", "ssl.ca.location"})
    std::filesystem::create_symlink("..data/" + name, file("mount/" + name));
  for (const std::string name : {"company.roots", "ca.crt", "tls.key", "user.p12", "user.password", ".hidden"})
    write("mount/" + name, "\xff");
  sources.secrets_dir = file("mount");
  BOOST_TEST(settings_of("") == "sasl.password=${env:A} {{b}}\\\n|ssl.ca.location=" + file("mount/company.roots"));
  write("mount/token", "t");
  BOOST_TEST(contains(warning_of("group.id=g"), "mount/token: the file is ignored"));
  write("mount/ssl.kye.pem", "k");
  BOOST_TEST(refuses("", "the nearest known name is ssl.key.pem"));
  sources.secrets_dir = file("none");
  BOOST_TEST(refuses("", "cannot read the secrets directory"));
}

BOOST_AUTO_TEST_CASE(no_message_shows_a_secret_wherever_it_stands) {
  for (const auto* text :
       {"sasl.password=\nxyzzy", "xyzzy.plugh", "sasl.password=a\nxyzzy.plugh=b", "sasl.passwordxyzzy",
        "sasl.jaas.config=PlainLoginModule required \\ \n password=\"xyzzy\";",
        R"(sasl.jaas.config=PlainLoginModule required password="a"xyzzy";)", "sasl.jaas.config=xyzzy required;",
        "sasl.password={{xyzzy}}", "sasl.pasword=xyzzy", "security.protocol=SSLsasl.password=xyzzy",
        "security.protocol=SSL sasl.password xyzzy", "security.protocol=SSL password: xyzzy",
        "debug=all,sasl.pasword=xyzzy", "bootstrap.servers=u:xyzzy@a:1", "ssl.key.pem=xyzzy",
        "bootstrap.servers=a:1pw=xyzzy", "group.protocol=pw=xyzzy", "spring.kafka.xyzzy=1",
        "ssl.keystore.location=-----BEGIN PRIVATE KEY-----xyzzy"}) {
    const auto loaded = load(text);
    BOOST_TEST_REQUIRE(!loaded, text);
    for (const auto* secret : {"xyzzy", "XYZZY"})
      BOOST_TEST(!contains(loaded.error().message, secret), loaded.error().message);
  }
  library.refusal = [](const std::string&, const std::string& value) { return "bad: " + value; };
  BOOST_TEST(refuses("sasl.password=xyzzy", "the reason is not shown"));
}

BOOST_AUTO_TEST_CASE(secrets_are_known_by_their_names) {
  for (const auto* name : {"consumer.sasl.password", "ssl.key.pem", "sasl.oauthbearer.client.secret",
                           "sasl.jaas.config", "schema.registry.basic.auth.user.info"})
    BOOST_TEST(is_secret(name), name);
  for (const auto* name : {"ssl.key.location", "ssl.ca.pem", "sasl.oauthbearer.token.endpoint.url", "key.serializer"})
    BOOST_TEST(!is_secret(name), name);
}

BOOST_AUTO_TEST_CASE(checking_a_value_loads_no_plugin) {
  BOOST_TEST(settings_of("plugin.library.paths=/no/such\ntest.mock.num.brokers=1") ==
             "plugin.library.paths=/no/such|test.mock.num.brokers=1");
}

BOOST_AUTO_TEST_SUITE_END()
