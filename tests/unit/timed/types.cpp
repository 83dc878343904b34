// SPDX-License-Identifier: Apache-2.0
// The stages without state, the types that stages deduce, and the forms of keys and values.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct only_codec {
  text word;
};

struct only_inspect {
  text word;
};

template <class Inspector>
auto inspect(Inspector& f, only_inspect& x) {
  return f(x.word);
}

struct neither_form {
  std::size_t size = 0;
};

struct timed_reading {
  std::chrono::sys_time<std::chrono::microseconds> at;
};

template <class Key, class Value, class Stream>
constexpr bool is_stream_of(const Stream& /*stream*/) {
  return std::is_same_v<Stream, timed_stream<Key, Value>>;
}

bool has_a_word(const text_record& next) {
  return next.value != "skip";
}

std::optional<text> doubled_or_null(const text_record& next) {
  return next.value == "drop" ? std::nullopt : std::optional{next.value.value_or("") + next.value.value_or("")};
}

std::vector<text> each_letter(const text_record& next) {
  std::vector<text> letters;
  for (const char letter : next.value.value_or(""))
    letters.emplace_back(1, letter);
  return letters;
}

} // namespace

template <>
struct weir::codec<only_codec> {
  static expected<void> decode(std::string_view bytes, only_codec& out) { return codec<text>::decode(bytes, out.word); }
  static expected<void> encode(const only_codec& value, text& out) { return codec<text>::encode(value.word, out); }
};

BOOST_AUTO_TEST_SUITE(timed_types)

BOOST_AUTO_TEST_CASE(map_filter_and_flat_map_keep_keys_and_headers_with_time_and_without) {
  const region graph;
  const auto add_stages = [](const auto& input, const text& prefix) {
    const auto mapped = input.filter(has_a_word).map(doubled_or_null);
    mapped.to_topic(prefix + "mapped");
    mapped.flat_map(each_letter).to_topic(prefix + "letters");
  };
  const auto input = texts(graph);
  add_stages(input, "timed-");
  add_stages(input.without_time(), "plain-");
  with_seeds(graph, {}, [](text_rig& rig) {
    const std::vector<header> headers{{"h", "1"}};
    rig.send<text, text>("in", {{.key = "a", .value = "x", .timestamp = time_at(1), .headers = headers}});
    rig.put("in", "a=skip@2, b=drop@3, null=y@4");
    for (const text prefix : {"timed-", "plain-"}) {
      BOOST_TEST(rig.news(prefix + "mapped") == "a=xx@1, b=null@3, null=yy@4");
      BOOST_TEST(rig.news(prefix + "letters") == "a=x@1, a=x@1, null=y@4, null=y@4");
      const auto letters = rig.written<text, text>(prefix + "letters");
      BOOST_TEST((letters.at(1).headers == headers));
      BOOST_TEST(letters.at(2).headers.empty());
    }
  });
}

BOOST_AUTO_TEST_CASE(a_stage_behind_without_time_keeps_the_results_of_timers_exactly_once) {
  const region graph;
  obey(texts(graph)).without_time().per_key<text>({"plain"}, append_value);
  with_seeds(graph, {.partitions = 2, .members = 2}, [](text_rig& rig) {
    rig.put("in", "a=x show set:10 wall:10@1/0, b=y show@1/1");
    rig.move_to(10);
    rig.restart();
    rig.advance_wall_clock(10ms);
    BOOST_TEST(rig.texts_of("plain") == "a=xtimer(x)wall(x), b=y");
  });
}

BOOST_AUTO_TEST_CASE(the_types_of_results_follow_from_the_function_or_the_output) {
  using number = std::int64_t;
  using numbers = timed_output<text, number>;
  const region graph;
  const auto input = texts(graph);
  const auto sizes = input.transform({"a"}, [](const auto& next, numbers& out) { out.emit(next.key, 1); });
  const auto named = input.transform<text, number>({"b"}, [](const auto& next, auto& out) { out.emit(next.key, 2); });
  const auto by_timer = input.per_key<text>(
      {"c"}, [](const auto& next, auto&, auto& out) { out.set_timer(next.timestamp.value()); },
      [](const auto& due, text&, numbers& out) { out.emit(due.key, 3); });
  const auto same = input.transform({"d"}, [](const auto& next, auto& out) { out.emit(next.key, "4"); });
  const auto literal = input.map([](const auto&) { return "5"; });
  BOOST_TEST((is_stream_of<text, number>(sizes) && is_stream_of<text, number>(by_timer)));
  BOOST_TEST((is_stream_of<text, text>(same) && is_stream_of<text, text>(literal)));
  sizes.merge(named).merge(by_timer).to_topic("numbers");
  same.merge(literal).to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=x@1");
  offsets found;
  for (const auto& next : rig.written<text, number>("numbers"))
    found.push_back(next.value.value_or(0));
  CHECK_SAME(found, range(1, 4));
  BOOST_TEST(rig.news() == "a=4@1, a=5@1");
}

BOOST_AUTO_TEST_CASE(a_type_needs_no_codec_between_stages_but_does_for_a_topic) {
  const region graph;
  const auto sizes = texts(graph).map([](const text_record& next) { return neither_form{next.value.value().size()}; });
  sizes.map([](const auto& next) { return std::to_string(next.value.value().size); }).to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=xyz@1");
  BOOST_TEST(rig.news() == "a=3@1");
  sizes.to_topic("sizes");
  BOOST_TEST(contains(refusal_of(graph), "the stage 'to sizes' cannot encode its records"));
}

BOOST_AUTO_TEST_CASE(keys_and_values_with_only_a_codec_or_only_inspect_pass_rekeys_tables_and_joins) {
  using coded = record<text, only_codec>;
  const region graph{{.when_quiet = keep_waiting}};
  const auto as_key = [](const coded& next) { return only_inspect{next.key.value()}; };
  const auto values = graph.stream_of<text, only_codec>("values").rekey("one", as_key);
  const auto input = texts(graph)
                         .map([](const text_record& next) { return only_inspect{next.value.value()}; })
                         .rekey("two", [](const auto& next) { return only_inspect{next.key.value()}; });
  const auto pair = [](const only_inspect& left, const only_codec* right) {
    return pair_or_none(left.word, right ? &right->word : nullptr);
  };
  const auto as_text = [](const record<only_inspect, text>& next) { return only_codec{next.key.value().word}; };
  input.left_join({"lookup"}, values.to_table({"table"}), pair).key_by(as_text).to_topic("looked-up");
  input.left_join({"join"}, values, within(5ms, 5ms), pair).key_by(as_text).to_topic("joined");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("values", "a=1@1, a=2@10");
    rig.move_to(11);
    rig.restart();
    rig.add("in", "a=x@12, b=y@13, a=z@2");
    rig.move_to(100);
    BOOST_TEST(rig.news("looked-up") == "a=x+2@12, b=y+none@13, a=z+1@2");
    BOOST_TEST(rig.news("joined") == "a=x+2@12, b=y+none@13");
  });
}

BOOST_AUTO_TEST_CASE(a_time_may_be_a_member_in_any_unit) {
  const time_of<timed_reading> member{&timed_reading::at};
  BOOST_TEST((member({timestamp{} + 1999us}) == time_at(1)));
  BOOST_TEST((member({timestamp{} - 1us}) == time_at(-1)));
  const time_of<std::uint64_t> number{std::identity{}};
  BOOST_TEST((number(UINT64_MAX) == timestamp::max()));
}

BOOST_AUTO_TEST_CASE(a_windowed_key_is_its_bytes_and_two_decimal_times) {
  using form = codec<windowed<text>>;
  const std::vector<std::pair<windowed<text>, text>> cases{{{"a", time_at(-5), time_at(10)}, "a -5 10"},
                                                           {{"a 1 2", time_at(3), time_at(4)}, "a 1 2 3 4"},
                                                           {{"", time_at(1), time_at(2)}, " 1 2"},
                                                           {{std::nullopt, time_at(1), time_at(2)}, "1 2"}};
  windowed<text> read;
  for (const auto& [key, bytes] : cases) {
    text out;
    must(form::encode(key, out));
    BOOST_TEST(out == bytes);
    must(form::decode(bytes, read));
    BOOST_TEST((read == key));
  }
  for (const auto* bytes : {"", " ", "1", " 1", "a 1", "a 1 2 ", "a 1  2", "a 1 2x", "a 1 9223372036854775808"})
    BOOST_TEST(fails_with(form::decode(bytes, read), errc::malformed_record, "the start and the end"), bytes);
  windowed<std::int32_t> number;
  BOOST_TEST(fails_with(codec<windowed<std::int32_t>>::decode("abc 1 2", number), errc::malformed_record, "3 bytes"));
}

BOOST_AUTO_TEST_SUITE_END()
