// SPDX-License-Identifier: Apache-2.0
// Ordinary mistakes, each beside its cure. This file compiles as it is. With WEIR_MISTAKES defined, the script `check`
// expects one error for each "wants" comment, with those words, and no other error.
#include <weir/protocol/avro_codec.hpp>
#include <weir/weir.hpp>

#ifdef WEIR_MISTAKES
#define MISTAKE(wrong, right) wrong
#else
#define MISTAKE(wrong, right) right
#endif

namespace {

using text = std::string;
using text_record = weir::record<text, text>;
using number_record = weir::record<text, std::int64_t>;
using text_output = weir::output<text, text>;
using number_output = weir::output<text, std::int64_t>;
using text_receiver = weir::receiver<text, text>;
using number_receiver = weir::receiver<text, std::int64_t>;

/// Has no codec and no `inspect`. A template reports a type once, so each mistake takes a number of its own.
template <int>
struct bare {
  int value = 0;
};

struct fixed {
  explicit fixed(int given) : value{given} {}
  int value;
};

[[maybe_unused]] void records(const weir::consumer<text, text>& source,
                              const MISTAKE(number_receiver, text_receiver) & typed) {
  // wants: the function must take a const weir::record<Key, Value>&
  source.for_each([](const MISTAKE(number_record, text_record)&) {});
  // wants: the function must take a const weir::record<Key, Value>&
  source.for_each([](MISTAKE(text_record, const text_record)&) {});
  // wants: the function must take a const weir::record<Key, Value>&
  std::ignore = weir::each_record<text, text>([](const MISTAKE(text, weir::record_view)&) {});
  // wants: the function must take a const weir::record<Key, Value>&
  std::ignore = weir::consume<text, text>({}, [](const MISTAKE(number_record, text_record)&) {});
  // wants: a typed receiver needs weir::handles<void, weir::batch<Key, Value>>
  source.deliver_to(typed);
  // wants: a listener must take a const weir::assignment_event&
  const weir::consumer_options options{.on_assignment = [](const MISTAKE(text, weir::assignment_event)&) {}};
}

[[maybe_unused]] void codecs(caf::actor_system& system, const weir::producer& target, const weir::region& graph) {
  // wants: specialise weir::codec
  std::ignore = weir::spawn_consumer<text, MISTAKE(bare<0>, text)>(system, {});
  // wants: specialise weir::codec
  std::ignore = weir::open_reader<MISTAKE(bare<1>, text), text>({});
  // wants: specialise weir::codec
  std::ignore = weir::consume<text, MISTAKE(bare<2>, text)>({}, [](const auto&) {});
  // wants: specialise weir::codec
  std::ignore = graph.input<text, MISTAKE(bare<3>, text)>();
  // wants: specialise weir::codec
  std::ignore = weir::spawn_pool<text, MISTAKE(bare<4>, text)>(system, {}, [](const auto&) {});
  // wants: needs a default constructor
  std::ignore = weir::each_record<text, MISTAKE(fixed, text)>([](const auto&) {});
  // wants: give weir::codec an encode
  std::ignore = target.send(weir::outgoing<text, MISTAKE(bare<5>, text)>{});
}

#ifdef WEIR_MISTAKES
enum color { red };
#else
enum class color : std::uint8_t { red };
#endif

template <class Member>
struct holder {
  Member member{};

  friend bool inspect(weir::avro_inspector& f, holder& x) { return f(x.member); }
};

struct computed {
  int value = 0;

  friend bool inspect(weir::avro_inspector& f, computed& x) { return f(MISTAKE(x.value + 1, x.value)); }
};

struct checked {
  int value = 0;

  friend bool inspect(weir::avro_inspector& f, checked& x) {
    return MISTAKE(f.object(x).on_load([] { return true; }), f.object(x)).fields(f.field("value", x.value));
  }
};

[[maybe_unused]] void avro_members(weir::detail::avro::shape_set& shapes) {
  using weir::detail::avro::describe;
  // wants: Avro has no type for this one
  describe<holder<MISTAKE(bare<20>, text)>>(shapes);
  // wants: an enum for Avro must be an enum class
  describe<holder<color>>(shapes);
  // wants: a weir::decimal holds a std::int64_t
  describe<weir::decimal<2, MISTAKE(double, std::int64_t)>>(shapes);
  // wants: must list members that it can write to
  describe<computed>(shapes);
  // wants: without callbacks or getters
  describe<checked>(shapes);
}

[[maybe_unused]] void messages(const weir::consumer<text, MISTAKE(bare<8>, text)>& source, const caf::actor& receiver) {
  // wants: an actor gets batches of your own types only if
  source.deliver_to(receiver);
}

[[maybe_unused]] void stages(const weir::stream<text, text>& input) {
  // wants: a stage's handler takes (const weir::record<Key, Value>&, State&)
  input.per_key<int>({"a"}, [](const MISTAKE(number_record, text_record)&, int&) {});
  // wants: a stage's handler takes (const weir::record<Key, Value>&, State&)
  input.per_key<int>({"b"}, [](const text_record&, MISTAKE(text, int)&) {});
  // wants: a stage's handler takes (const weir::record<Key, Value>&, State&)
  input.per_partition<int>({"c"}, [](const text_record&, int&, MISTAKE(number_output, text_output)&) {});
  // wants: must take its state as State&
  input.per_key<int>({"d"}, [](const text_record&, MISTAKE(int, int&)) {});
  // wants: needs an inspect function
  input.per_key<MISTAKE(bare<6>, int)>({"e"}, [](const text_record&, auto&) {});
  // wants: a transform's handler takes (const weir::record<Key, Value>&)
  input.transform({"f"}, [](const text_record&, MISTAKE(number_output, text_output)&) {});
  // wants: give weir::codec an encode
  input.transform<text, MISTAKE(bare<7>, text)>({"g"}, [](const text_record&, auto& out) { out.emit({}, {}); });
}

[[maybe_unused]] void timed_stages(const weir::timed_stream<text, text>& input) {
  constexpr std::chrono::seconds size{1};
  const auto count = [](const text_record&, int& sum) { ++sum; };
  // wants: must take its state as State&
  input.per_key<int>({"a"}, [](const text_record&, MISTAKE(int, int&)) {});
  // wants: must take its state as State&
  input.per_key<int>({"b"}, count, [](const weir::timer<text>&, MISTAKE(int, int&)) {});
  // wants: must take its state as State&
  input.per_window<int>({"c"}, weir::tumbling(size), [](const text_record&, MISTAKE(int, int&)) {});
  // wants: a handler changes its State&, and returns nothing
  input.per_window<int>({"d"}, weir::tumbling(size),
                        [](const text_record&, int& sum) { MISTAKE(return sum + 1, ++sum); });
  // wants: takes the earlier state as State&
  input.per_window<int>({"e"}, weir::session(size), count, [](MISTAKE(int, int&), int) {});
}

[[maybe_unused]] void pools(caf::actor_system& system, const weir::consumer<text, text>& source,
                            const weir::pool<text, MISTAKE(double, text)>& workers) {
  // wants: a pool's handler must take a const weir::record<Key, Value>&
  std::ignore = weir::spawn_pool<text, text>(system, {}, [](const MISTAKE(number_record, text_record)&) {});
  // wants: a pool's handler must take a const weir::record<Key, Value>&
  std::ignore =
      weir::spawn_pool<text, text>(system, {}, [](const text_record&, MISTAKE(number_output, text_output)&) {});
  // wants: must have the key and value types of the consumer
  workers.read(source);
  // wants: a resequencer's function must compare
  std::ignore =
      weir::spawn_resequencer<text, text>(system, {}, [](const MISTAKE(number_record, text_record)&) { return 1; });
}

} // namespace
