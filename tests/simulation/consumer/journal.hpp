// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "virtual_time.hpp"

#include <spdlog/fmt/fmt.h>

#include <iostream>

namespace weir::test::simulated {

/// How often each kind of event has happened, so that a test can show that its faults are not idle.
using tally = std::map<std::string_view, std::size_t>;

/// What a history has to tell: its steps, its counts, and the first guarantee that it broke.
class journal {
public:
  journal(const virtual_time& time, tally& counts, bool prints) : time_{&time}, counts_{&counts}, prints_{prints} {}

  template <class... Values>
  void trace(fmt::format_string<const Values&...> form, const Values&... values) const {
    if (prints_)
      print(fmt::vformat(form, fmt::make_format_args(values...)));
  }

  /// `event` must be a literal.
  void count(std::string_view event) {
    ++(*counts_)[event];
    trace("({})", event);
  }

  /// Records a violation. It does not throw, since the code under test may be its caller.
  template <class... Values>
  void require(bool holds, fmt::format_string<const Values&...> otherwise, const Values&... values) {
    if (holds || is_broken())
      return;
    violation_ = fmt::vformat(otherwise, fmt::make_format_args(values...));
    trace("BROKEN: {}", violation_);
    prints_ = false;
  }

  [[nodiscard]] bool is_broken() const { return !violation_.empty(); }
  [[nodiscard]] const std::string& violation() const { return violation_; }

private:
  void print(const std::string& line) const {
    std::cerr << fmt::format("{:9.4f} {}\n", std::chrono::duration<double>{time_->elapsed()}.count(), line);
  }

  const virtual_time* time_;
  tally* counts_;
  bool prints_;
  std::string violation_;
};

} // namespace weir::test::simulated
