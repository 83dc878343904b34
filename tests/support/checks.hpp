// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <boost/test/unit_test.hpp>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace weir::test {

using namespace std::chrono_literals;
using offsets = std::vector<std::int64_t>;
using judgement = boost::test_tools::predicate_result;

inline judgement judge(bool passed, std::string_view why) {
  judgement result{passed};
  result.message() << why;
  return result;
}

inline judgement contains(std::string_view text, std::string_view part) {
  return judge(text.find(part) != std::string_view::npos, text.substr(0, 4000));
}

template <class T>
judgement succeeds(const expected<T>& result) {
  return judge(result.has_value(), result ? "" : result.error().message);
}

template <class T>
judgement fails_with(const expected<T>& result, errc code, std::string_view part) {
  if (result)
    return judge(false, "it succeeded");
  return judge(result.error().code == code && contains(result.error().message, part),
               "code " + std::to_string(static_cast<int>(result.error().code)) + ": " + result.error().message);
}

/// Ends the test case if there is no value.
template <class T>
T must(expected<T> result) {
  if (!result)
    throw std::runtime_error{result.error().message};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// The numbers from `first` to before `end`.
inline offsets range(std::int64_t first, std::int64_t end) {
  offsets all(static_cast<std::size_t>(end - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

inline offsets operator+(offsets first, const offsets& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

} // namespace weir::test

#define CHECK_SAME(left, right) BOOST_TEST((left) == (right), boost::test_tools::per_element())
