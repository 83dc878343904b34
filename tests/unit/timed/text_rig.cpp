// SPDX-License-Identifier: Apache-2.0
#include "text_rig.hpp"

#include <sstream>

namespace weir::test {

namespace {

timed_rig_options with_test_defaults(timed_rig_options options, dead_letters letters) {
  options.wall_time = options.wall_time.value_or(wall_start);
  options.consumer.dead_letter_topic = letters == dead_letters::to_topic ? "dead" : "";
  options.timeout = 10min;
  return options;
}

std::optional<text> text_or_null(const text& word) {
  return word == "null" ? std::nullopt : std::optional{word};
}

void add_to_list(text& list, const std::optional<text>& key, const std::optional<text>& value) {
  list += (list.empty() ? "" : ", ") + key.value_or("null") + '=' + value.value_or("null");
}

text list_with_times(const std::vector<text_record>& records) {
  text list;
  for (const auto& next : records) {
    add_to_list(list, next.key, next.value);
    list += '@' + std::to_string(next.timestamp.value_or(time_at(-1)).time_since_epoch().count());
  }
  return list;
}

verdict verdict_by_word(const text& word) {
  if (word == "throw")
    throw std::runtime_error{"it was told to throw"};
  return word == "reject" ? verdict::reject("it was told to reject") : verdict::done();
}

void append_session(text& earlier, const text& later) {
  earlier += later;
}

} // namespace

text_rig::text_rig(const region& graph, timed_rig_options options, dead_letters letters)
    : timed_rig{graph, with_test_defaults(std::move(options), letters)} {}

void text_rig::add(const text& topic, std::string_view records) {
  std::vector<outgoing<text, text>> parsed;
  std::istringstream rest{text{records}};
  for (text key, value, time; std::getline(rest >> std::ws, key, '=');) {
    std::getline(std::getline(rest, value, '@'), time, ',');
    const auto slash = time.find('/');
    parsed.push_back({.key = text_or_null(key),
                      .value = text_or_null(value),
                      .partition = slash == text::npos ? any_partition : std::stoi(time.substr(slash + 1)),
                      .timestamp = time_at(std::stoll(time))});
  }
  send(topic, std::move(parsed));
}

void text_rig::put(const text& topic, std::string_view records) {
  add(topic, records);
  settle();
}

std::vector<text_record> text_rig::take_news(const text& topic) {
  auto all = written<text, text>(topic);
  const auto given = std::exchange(given_[topic], std::ssize(all));
  all.erase(all.begin(), all.begin() + given);
  return all;
}

text text_rig::news(const text& topic) {
  return list_with_times(take_news(topic));
}

text text_rig::news_by_key(const text& topic) {
  auto all = take_news(topic);
  std::ranges::stable_sort(all, {}, &text_record::key);
  return list_with_times(all);
}

text text_rig::letters() const {
  text list;
  for (const auto& next : written<text, text>("dead"))
    add_to_list(list, next.key, next.value);
  return list;
}

text text_rig::letter_headers(std::size_t index) const {
  const auto all = written<text, text>("dead");
  text list;
  for (const auto& next : all.at(index).headers)
    list += next.name + '=' + next.value.value_or("") + ';';
  return list;
}

text text_rig::texts_of(const text& stage) const {
  text list;
  for (const auto& next : states(stage))
    add_to_list(list, next.key, must(from_bytes<text>(next.bytes)));
  return list;
}

std::int64_t text_rig::watermark() const {
  return status().tasks.at(0).watermark.value_or(timestamp::min()).time_since_epoch().count();
}

void with_seeds(const region& graph, timed_rig_options options, const std::function<void(text_rig&)>& test,
                std::uint64_t seeds) {
  for (std::uint64_t seed = 0; seed <= seeds; options.seed = ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      text_rig rig{graph, options};
      test(rig);
    }
  }
}

text error_of(const std::function<void()>& action) try {
  action();
  return "nothing was thrown";
} catch (const std::exception& thrown) {
  return thrown.what();
}

text refusal_of(const region& graph, const timed_rig_options& options, dead_letters letters) {
  return error_of([&] { text_rig{graph, options, letters}.settle(); });
}

text_stream texts(const region& graph, const text& topic, const stream_options<text, text>& options) {
  return graph.stream_of(topic, options);
}

verdict append_value(const text_record& next, text& state) {
  state += next.value.value_or("-");
  return verdict_by_word(next.value.value_or(""));
}

text_windows collect(const text_stream& input, const time_windows& windows, const stage<text>& about) {
  return input.per_window(about, windows, append_value);
}

text_windows collect(const text_stream& input, const session_windows& windows, const stage<text>& about) {
  return input.per_window(about, windows, append_value, append_session);
}

text_stream without_windows(const timed_stream<windowed<text>, text>& input) {
  return input.key_by([](const auto& next) { return next.key.value().key; });
}

text pair_up(const text& left, const text& right) {
  return left + '+' + right;
}

text pair_or_none(const text& left, const text* right) {
  return pair_up(left, right ? *right : "none");
}

std::optional<text> own_key(const text_record& next) {
  return next.key;
}

std::optional<text> value_as_key(const text_record& next) {
  return next.value;
}

verdict obey_words(const text_record& next, text& state, text_output& out) {
  std::istringstream words{next.value.value_or("")};
  for (text word; words >> word;) {
    const auto colon = word.find(':');
    const std::chrono::milliseconds time{colon == text::npos ? 0 : std::stoll(word.substr(colon + 1))};
    if (word.starts_with("set:"))
      out.set_timer(timestamp{time});
    else if (word.starts_with("cancel:"))
      out.cancel_timer(timestamp{time});
    else if (word.starts_with("wall:"))
      out.set_wall_timer(wall_start + time);
    else if (word.starts_with("unwall:"))
      out.cancel_wall_timer(wall_start + time);
    else if (word.starts_with("show:"))
      out.emit_at(timestamp{time}, next.key, state);
    else if (word == "show")
      out.emit(next.key, state);
    else if (word == "clock")
      out.emit(next.key, std::to_string(out.watermark().time_since_epoch().count()));
    else if (word == "forget")
      out.forget_state();
    else if (word == "reject" || word == "throw")
      return verdict_by_word(word);
    else
      state += word;
  }
  return verdict::done();
}

verdict report_timer(const timer<text>& due, text& state, text_output& out) {
  out.emit(due.key, (due.is_wall ? "wall(" : "timer(") + state + ')');
  if (state == "?")
    return verdict_by_word("reject");
  return verdict_by_word(state == "!" ? "throw" : "");
}

text_stream obey(const text_stream& input, const stage<text>& about) {
  return input.per_key(about, obey_words, report_timer);
}

} // namespace weir::test
