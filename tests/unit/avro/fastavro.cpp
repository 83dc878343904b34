// SPDX-License-Identifier: Apache-2.0
// Runs the cases of tests/fastavro/compare.py, which says what is compared.
#include "calls.hpp"

#include "support/avro_value.hpp"
#include "support/process.hpp"

#include <weir/protocol/detail/base64.hpp>

#include <sstream>

namespace weir::test {

namespace {

std::string answer_line(const expected<std::string>& payload) {
  if (!payload)
    return (payload.error().code == errc::schema_mismatch ? "!mismatch " : "!error ") + payload.error().message + '\n';
  return detail::to_base64(*payload) + '\n';
}

/// Reads the payload into a value of the schema `own`, and writes that in the schema `target`.
expected<std::string> rewritten(const std::string& payload, const avro::schema_ptr& writer, const avro::schema_ptr& own,
                                const avro::schema_ptr& target, avro_value& value) {
  avro_value_shapes shapes;
  const auto binding = must(shapes.bind(own));
  const auto reading = avro::plan_reading(writer, binding);
  const auto writing = avro::plan_writing(binding, target);
  if (!reading || !writing)
    return fail(reading ? writing.error() : reading.error());
  std::string out;
  auto result = avro::decode(**reading, payload, &value);
  result = result ? avro::encode(**writing, &value, out) : result;
  return result ? expected<std::string>{out} : fail(result.error());
}

std::string answers_to(const std::string& line) {
  std::istringstream words{line};
  const auto next_word = [&] {
    std::string word;
    std::getline(words, word, '\t');
    return word;
  };
  const auto writer = parsed(next_word());
  const auto reader = parsed(next_word());
  const auto payload = detail::from_base64(next_word()).value_or("");
  std::string json;
  std::string again;
  const bool is_exact = must(avro::to_json(*writer, payload, json));
  must(avro::from_json(*writer, json, again));
  BOOST_TEST((again == payload) == is_exact, line);
  avro_value value; // Each reading finds in it what the one before has left.
  auto answers = json + '\n' + answer_line(again);
  answers += answer_line(rewritten(payload, writer, writer, writer, value));
  answers += answer_line(rewritten(payload, writer, reader, reader, value));
  return answers + answer_line(rewritten(payload, writer, writer, reader, value));
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_beside_fastavro)

BOOST_AUTO_TEST_CASE(random_schemas_and_values_agree_in_both_directions) {
  const auto* const given_seed = std::getenv("WEIR_SEED"); // NOLINT(concurrency-mt-unsafe)
  const std::string seed = given_seed ? given_seed : "1";
  const scratch_dir dir;
  const auto cases = run({script("python"), "tests/fastavro/compare.py", seed});
  BOOST_TEST_REQUIRE(cases.status == 0, cases.errors);
  std::string answers;
  for (const auto& line : lines_of(cases.output))
    answers += answers_to(line);
  const auto verdict = run({script("python"), "tests/fastavro/compare.py", seed, dir.write("answers", answers)});
  BOOST_TEST(verdict.status == 0, verdict.output << verdict.errors);
  BOOST_TEST(contains(verdict.output, "All agree"));
  BOOST_TEST_MESSAGE(verdict.output);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
