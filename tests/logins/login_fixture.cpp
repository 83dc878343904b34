// SPDX-License-Identifier: Apache-2.0
#include "login_fixture.hpp"

#include <unistd.h>

namespace weir::test {

namespace {

http_reply not_found(const http_call& /*call*/) {
  return {404};
}

/// Changes the environment before any client has a thread that could read it.
struct stand_in_setup {
  stand_in_setup() { instance = &value; }

  static inline stand_ins* instance = nullptr;
  stand_ins value;
};

BOOST_TEST_GLOBAL_FIXTURE(stand_in_setup);

} // namespace

std::string login_file(const std::string& name) {
  return std::filesystem::absolute(kafka_dir("-logins") + '/' + name);
}

std::int64_t seconds_from_now(std::chrono::seconds span) {
  return (std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()) + span).time_since_epoch().count();
}

// NOLINTBEGIN(concurrency-mt-unsafe): only the mock server has a thread yet.
stand_ins::stand_ins() : cloud{not_found} {
  words inherited;
  for (char* const* entry = environ; *entry != nullptr; ++entry)
    inherited.emplace_back(*entry, std::string_view{*entry}.find('='));
  for (const auto& name : inherited)
    if (name.starts_with("AWS_") || name.starts_with("GOOGLE_") || name.starts_with("KRB5") ||
        name.ends_with("_PROXY") || name.ends_with("_proxy"))
      unsetenv(name.c_str());
  for (const auto& [name, value] : property_map{{"AWS_CONFIG_FILE", files.file("aws-config")},
                                                {"AWS_CONTAINER_CREDENTIALS_FULL_URI", cloud.url() + "/container"},
                                                {"AWS_EC2_METADATA_DISABLED", "true"},
                                                {"AWS_EC2_METADATA_SERVICE_ENDPOINT", cloud.url()},
                                                {"AWS_ENDPOINT_URL_STS", cloud.url()},
                                                {"AWS_REGION", "eu-west-1"},
                                                {"AWS_SHARED_CREDENTIALS_FILE", files.file("aws-credentials")},
                                                {"CLOUDSDK_CONFIG", files.path()},
                                                {"GCE_METADATA_HOST", cloud.address()},
                                                {"GOOGLE_APPLICATION_CREDENTIALS", files.file("google.json")},
                                                {"KRB5CCNAME", "FILE:" + files.file("tickets")},
                                                {"KRB5_CONFIG", login_file("kdc/krb5.conf")},
                                                {"NO_GCE_CHECK", "true"}})
    setenv(name.c_str(), value.c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

stand_ins& stand_ins::get() {
  return *stand_in_setup::instance;
}

login_fixture::login_fixture() : totals_fixture{{{"bootstrap.servers", address_in("-logins")}}} {
  options.brokers.clear();
  options.fetcher = fetcher::automatic;
}

login_fixture::~login_fixture() {
  stand_ins::get().cloud.answer_with(not_found);
}

void login_fixture::use(const std::string& listener_name, const std::string& properties) {
  const auto trust = properties.find("ssl.truststore.location=/") == std::string::npos
                         ? "ssl.ca.location=" + login_file("certs/ca.pem") + '\n'
                         : "";
  options.properties_file =
      files.write("client.properties", "bootstrap.servers=" + address_in("-logins", "broker-1/" + listener_name) +
                                           '\n' + trust + properties);
}

expected<producer> login_fixture::try_producer(const std::string& target) {
  return spawn_producer(system, {.topic = target,
                                 .broker_timeout = options.broker_timeout,
                                 .properties_file = options.properties_file,
                                 .logger = log.logger()});
}

process_result login_fixture::run_weir(const words& environment, const words& arguments) const {
  const auto command = concat(concat({beside_tests("weir")}, arguments), {"-F", options.properties_file});
  return run(with_input(files.write("input", "tea\n"), concat(concat({"/usr/bin/env"}, environment), command)));
}

std::string login_fixture::topic_of(const std::string& principal) {
  const auto name = kafka.create_topic(1);
  kafka.allow_writing_only_to("User:" + principal, name);
  return name;
}

judgement login_fixture::command_is(const std::string& principal, const words& environment) {
  const auto ended = run_weir(environment, {"produce", "-t", topic_of(principal)});
  return judge(ended.status == 0, ended.errors);
}

void login_fixture::check_all_clients(const std::string& principal, const std::string& fallback) {
  BOOST_TEST(succeeds(must(try_producer(topic_of(principal))).send(outgoing<std::string, std::string>{"k", "v"})));
  BOOST_TEST(command_is(principal));
  feed(24);
  const auto printed = run_weir({}, {"consume", "-t", topic, "--start-position", "beginning", "--until-end"});
  BOOST_TEST(lines_of(printed.output).size() == 24U, printed.errors);
  for (const auto chosen : {fetcher::librdkafka, fetcher::automatic}) {
    options.fetcher = chosen;
    options.group_id = unique_name("group");
    const sink receiver{system};
    const auto consumer = spawn(receiver);
    AWAIT(is_done_at(consumer, {6, 6, 6, 6}));
    BOOST_TEST(consumer.status().fetcher ==
               (chosen == fetcher::automatic && fallback.empty() ? "direct" : "librdkafka"));
    BOOST_TEST(contains(consumer.status().fetcher_reason, chosen == fetcher::automatic ? fallback : ""));
    must(consumer.stop());
    CHECK_SAME(committed(), (offsets{6, 6, 6, 6}));
  }
  options.group_id = unique_name("group");
  output = kafka.create_topic(1);
  const auto region = spawn_totals();
  check_exact();
  must(region.stop());
}

void login_fixture::check_renewal(const std::function<bool()>& has_renewed) {
  make_topic(1);
  options.commit_period = 100ms;
  const sink receiver{system};
  const listener events{system};
  // On a slow machine, a token that lasts for seconds can end before the first login, which fails a start.
  const auto start = [](const auto& attempt) {
    for (int left = 5;; --left)
      if (auto started = attempt(); started || left == 0)
        return must(std::move(started));
  };
  const auto consumer = start([&] { return try_spawn(); });
  consumer.notify(events.handle());
  consumer.deliver_to(receiver.handle());
  const auto sender = start([&] { return try_producer(topic); });
  std::int64_t sent = 0;
  const auto pass_one = [&] {
    must(sender.send(outgoing<std::string, std::string>{"k", "v"}));
    ++sent;
    AWAIT(committed() == offsets{sent});
  };
  const auto passes_until_renewed = [&] {
    pass_one();
    return has_renewed();
  };
  BOOST_REQUIRE(eventually(passes_until_renewed, 5min));
  pass_one();
  BOOST_TEST(events.events() == "assigned 0");
  BOOST_TEST(consumer.status().fetcher == "direct");
  must(consumer.stop());
  CHECK_SAME(receiver.seen(), range(0, sent));
}

} // namespace weir::test
