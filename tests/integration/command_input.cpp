// SPDX-License-Identifier: Apache-2.0
// What `weir produce` makes of its lines and files.
#include "support/command_fixture.hpp"

#include <dlfcn.h>
#include <sys/resource.h>

#include <fstream>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

namespace {

// A sanitizer's own memory counts as the program's. Its runtime defines this function.
bool runs_under_sanitizer() {
  return dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
}

struct input_fixture : command_fixture {
  /// Creates a topic that is compacted, and takes record batches of up to 20 kB.
  [[nodiscard]] std::string create_strict_topic() {
    using namespace detail::kafka;
    const auto name = unique_name("strict");
    const auto client = must(make_client(RD_KAFKA_PRODUCER, must(make_conf({{"bootstrap.servers", kafka.address()}}))));
    const queue_ptr replies{rd_kafka_queue_new(client.get())};
    auto* request = rd_kafka_NewTopic_new(name.c_str(), 1, 1, nullptr, 0);
    rd_kafka_NewTopic_set_config(request, "cleanup.policy", "compact");
    rd_kafka_NewTopic_set_config(request, "max.message.bytes", "20000");
    rd_kafka_CreateTopics(client.get(), &request, 1, nullptr, replies.get());
    rd_kafka_NewTopic_destroy(request);
    BOOST_REQUIRE(event_ptr{rd_kafka_queue_poll(replies.get(), 60'000)});
    return kafka.create_topic(1, name); // It exists by now, so this only waits for its leader.
  }

  [[nodiscard]] process_result produce_json(std::string_view text, const words& more = {}) const {
    return produce(topic, text, concat({"--format", "json"}, more));
  }

  /// Each record as `KEY VALUE`, in base64.
  [[nodiscard]] words stored_bytes() const {
    words found;
    for (const auto& record : records_of(topic, {"--key-type", "blob", "--value-type", "blob"}))
      found.push_back((record["key"].is_null() ? "null" : record["key"].get<std::string>()) + ' ' +
                      record["message"].get<std::string>());
    return found;
  }

  /// Takes lines such as `key.serializer=Long`, and completes the names of the classes.
  [[nodiscard]] std::string java_file(const words& lines) const {
    std::string text;
    for (const auto& line : lines)
      text.append(line.substr(0, line.find('=')))
          .append("=org.apache.kafka.common.serialization.")
          .append(line.substr(line.find('=') + 1))
          .append(line.find(".de") == std::string::npos ? "Serializer\n" : "Deserializer\n");
    return files.write("client.properties", text);
  }

  std::string topic = kafka.create_topic(1);
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_input, input_fixture)

BOOST_AUTO_TEST_CASE(the_line_that_kafka_refuses_is_named_and_exactly_those_before_it_are_sent) {
  const auto compacted = create_strict_topic();
  words sent;
  for (const auto& [refused, cause] :
       {std::pair{"no key"s, "without a key"s}, {"large:" + std::string(30'000, 'x'), "max.message.bytes"}}) {
    const auto lines = concat(concat(numbered(1, 700, "key:"), {refused}), numbered(701, 1001, "key:"));
    BOOST_TEST(ends_with(produce(compacted, as_lines(lines), {"-K", ":"}), 1,
                         {"line 700: ", cause, "confirmed 699 record(s), which are those before that line"}));
    sent = concat(sent, numbered(1, 700));
    CHECK_SAME(values_of(compacted), sent);
  }
}

BOOST_AUTO_TEST_CASE(a_mistyped_topic_is_not_created_unless_the_property_allows_it) {
  const auto mistyped = topic + "-typo";
  const words said{"-typo' does not exist", "allow.auto.create.topics=true"};
  BOOST_TEST(ends_with(produce(mistyped, "tea\n"), 1, said));
  const auto lines =
      as_lines({R"({"message":"before","topic":")" + topic + "\"}", R"({"message":"tea","topic":")" + mistyped + "\"}",
                R"({"message":"after","topic":")" + topic + "\"}"});
  BOOST_TEST(ends_with(
      run(with_input(files.write("input", lines), {"weir", "produce", "-b", kafka.address(), "--format", "json"})), 1,
      concat(said, {"line 2: "})));
  CHECK_SAME(values_of(topic), words{"before"});
  BOOST_TEST(kafka.replicas_of({mistyped, 0}).leader == -1);
  BOOST_TEST(ends_with(produce(mistyped, "tea\n", {"-X", "allow.auto.create.topics=true"}), 0));
  CHECK_SAME(values_of(mistyped), words{"tea"});
}

BOOST_AUTO_TEST_CASE(lines_become_the_bytes_that_the_serializers_of_the_properties_would_write) {
  const auto file = java_file({"key.serializer=Integer", "value.serializer=Long"});
  BOOST_TEST(ends_with(produce(topic, "7:300\n", {"-K", ":", "-F", file}), 0));
  BOOST_TEST(ends_with(produce_json(R"({"key":7,"message":300})", {"-F", file}), 0));
  for (const auto* wrong : {"7:3.5", "7:1,000", "7:", "7:9223372036854775808"})
    BOOST_TEST(ends_with(produce(topic, wrong, {"-K", ":", "-F", file}), 1,
                         {"line 1: the value", "value.serializer stands for int64", "--value-type string"}));
  BOOST_TEST(ends_with(produce(topic, "7:300", {"-K", ":", "-F", file, "--value-type", "string"}), 0));
  CHECK_SAME(stored_bytes(), (words{"AAAABw== AAAAAAAAASw=", "AAAABw== AAAAAAAAASw=", "AAAABw== MzAw"}));
}

BOOST_AUTO_TEST_CASE(a_consumers_properties_write_what_they_read_back) {
  const auto file = java_file({"key.deserializer=ByteArray", "value.deserializer=Long"});
  kafka.produce(topic, {{"\0\0\0\0\0\0\1\x2c"s, "\xff"}});
  BOOST_TEST(ends_with(produce_json(printed(topic, {"-F", file}), {"-F", file}), 0));
  const auto piped = R"(printf 300 | { cat "$0" | "$@" -F /dev/fd/3 3<&0 <&4; } 4<&0)"s;
  BOOST_TEST(ends_with(
      run({"/bin/sh", "-c", piped, file, beside_tests("weir"), "produce", "-b", kafka.address(), "-t", topic}), 0));
  CHECK_SAME(stored_bytes(), (words{"/w== AAAAAAAAASw=", "/w== AAAAAAAAASw=", "null AAAAAAAAASw="}));
}

BOOST_AUTO_TEST_CASE(text_that_may_be_base64_needs_a_flag) {
  const auto file = java_file({"value.serializer=ByteArray"});
  BOOST_TEST(ends_with(produce(topic, "rope\n", {"-F", file}), 2, {"--value-type blob", "--value-type string"}));
  BOOST_TEST(ends_with(produce_json(R"({"message":"rope"})", {"-F", file}), 2, {"--value-type"}));
  BOOST_TEST(ends_with(produce(topic, "rope\n", {"-F", file, "--value-type", "blob"}), 0));
  BOOST_TEST(ends_with(produce(topic, "a b\n", {"-F", file}), 0));
  CHECK_SAME(stored_bytes(), (words{"null rope", "null YSBi"}));
}

BOOST_AUTO_TEST_CASE(an_edit_of_text_that_is_not_utf8_is_refused_until_its_exact_form_is_removed) {
  kafka.produce(topic, {{"caf\xe9 4", "\xf0\x9f\x41\xed\xa0\x80\xc0\xaf", 0, 0, {{"h", "\xe2\x82"}}}});
  const auto original = records_of(topic).at(0);
  for (const auto& [field, edit] : {std::pair<std::string, nlohmann::json>{"message", "caf\xef\xbf\xbd 5"},
                                    {"key", nullptr},
                                    {"headers", nlohmann::json::array()}}) {
    auto edited = original;
    edited[field] = edit;
    BOOST_TEST(
        ends_with(produce_json("\n" + edited.dump()), 1, {"line 2: \"" + field + '"', "\"exact." + field + '"'}));
  }
  auto edited = original;
  edited["message"] = "tea 5";
  edited["exact"].erase("message");
  BOOST_TEST(ends_with(produce_json(as_lines({original.dump(), edited.dump()})), 0));
  auto found = records_of(topic);
  BOOST_REQUIRE(found.size() == 3U);
  found[1]["offset"] = found[2]["offset"] = 0;
  BOOST_TEST(found[1].dump() == original.dump());
  BOOST_TEST(found[2].dump() == edited.dump());
}

BOOST_AUTO_TEST_CASE(a_timestamp_before_1970_is_printed_and_copied_and_only_minus_one_means_none) {
  kafka.produce(topic, {{"old", std::nullopt, 0, -86'400'000}});
  const auto line = printed(topic);
  BOOST_TEST(contains(line, R"("messageTimestamp":-86400000,)"));
  BOOST_TEST(ends_with(produce_json(line), 0));
  BOOST_TEST(ends_with(produce_json(R"({"message":"new","messageTimestamp":-1})"), 0));
  const auto found = records_of(topic);
  BOOST_TEST(found.at(1)["messageTimestamp"].get<std::int64_t>() == -86'400'000);
  BOOST_TEST(found.at(2)["messageTimestamp"].get<std::int64_t>() > 1'700'000'000'000);
}

BOOST_AUTO_TEST_CASE(json_that_would_lose_a_field_or_spans_lines_is_refused_with_the_way_on) {
  for (const auto& [text, said] : {std::pair<std::string, std::string>{R"({"Key":"k","message":"v"})", "\"Key\""},
                                   {R"({"level":"info","message":"v"})", "--format value"},
                                   {R"({"key":"a","key":"b","message":"v"})", "only once"},
                                   {R"({"message":"v","exact":{"value":"AA=="}})", "\"exact\""},
                                   {"{\n  \"message\": \"v\"\n}\n", "jq -c"},
                                   {R"([{"message":"v"}])", "jq -c"},
                                   {"{\"message\":\"caf\xe9\"}", "UTF-8"}})
    BOOST_TEST(ends_with(produce_json(text), 1, {"line 1: ", said}));
  BOOST_TEST(ends_with(produce_json(R"({"topic":"t","partition":0,"offset":9,"messageTimestamp":null,"key":null,)"
                                    R"("message":"annotated","headers":[],"note":{"by":["ann"]}})"),
                       0));
  CHECK_SAME(values_of(topic), words{"annotated"});
}

BOOST_AUTO_TEST_CASE(escapes_survive_wherever_they_stand_in_a_long_string) {
  std::string text;
  words values;
  for (std::size_t shift = 0; shift < 24; ++shift) {
    auto& value = values.emplace_back(shift, 'x');
    text += R"({"message":")" + value;
    for (int i = 0; i < 2000; ++i) {
      text += "\\ud83d\\ude00\xe2\x82\xac\\\\u\\\"\\u00e9";
      value += "\xf0\x9f\x98\x80\xe2\x82\xac\\u\"\xc3\xa9";
    }
    text += "\"}\n";
  }
  BOOST_TEST(ends_with(produce_json(text), 0));
  BOOST_CHECK(values_of(topic) == values);
}

BOOST_AUTO_TEST_CASE(a_huge_json_line_takes_at_most_four_times_its_size_and_its_error_names_it) {
  constexpr long line_mebibytes = 60;
  const auto path = files.file("huge");
  // A child's peak starts at this process's size, so the line is never in memory here.
  const auto write_line = [&](const char* start, std::string_view item, const char* end) {
    std::string chunk;
    while (chunk.size() < 1U << 20U)
      chunk += item;
    std::ofstream file{path};
    file << "{\"message\":\"small\"}\n" << start;
    for (long i = 0; i < line_mebibytes; ++i)
      file << chunk;
    file << end;
  };
  const auto program = with_input(path, command("produce", topic, {"--format", "json"}));
  write_line(R"({"message":")", "text", "\"}\n");
  BOOST_TEST(ends_with(run(program), 1, {"line 2: ", "max.message.bytes", "confirmed 1 record"}));
  write_line(R"({"message":"v","headers":[)", R"(["",""],)", "[\"\",\"\"]]}\n");
  BOOST_TEST(ends_with(run(program), 1, {"line 2: ", "\"headers\"", "confirmed 1 record"}));
  rusage used{};
  BOOST_REQUIRE(getrusage(RUSAGE_CHILDREN, &used) == 0);
  BOOST_TEST((runs_under_sanitizer() || used.ru_maxrss / 1024 < 4 * line_mebibytes), used.ru_maxrss << " KiB");
}

BOOST_AUTO_TEST_CASE(a_guess_by_time_needs_a_folder_to_move_files_to) {
  const scratch_dir done;
  const auto file = files.write("order", "tea");
  const auto send = command("produce", topic, {"--directory", files.path(), "-e"});
  BOOST_TEST(ends_with(run(concat(send, {"--quiet-time", "10ms"})), 2, {"--move-to"}));
  BOOST_TEST(ends_with(run(concat(send, {"--quiet-time", "10ms", "--move-to", done.path()})), 0));
  BOOST_TEST(read_file(done.file("order")) == "tea");
  files.write("order", "rope");
  BOOST_TEST(ends_with(run(concat(send, {"--assume-whole"})), 0));
  BOOST_TEST(!std::filesystem::exists(file));
  CHECK_SAME(values_of(topic), (words{"tea", "rope"}));
}

BOOST_AUTO_TEST_SUITE_END()
