// SPDX-License-Identifier: Apache-2.0
#include "stdin_control.hpp"

#include "line_reader.hpp"

#include <iostream>

namespace weir::cli {

stdin_control::stdin_control(const consumer_base& consumer)
    : thread_{[this, &consumer] {
        line_reader input;
        while (auto line = input.next(stopping_))
          std::cerr << consumer.apply_json(std::move(*line)).text + '\n';
      }} {}

stdin_control::~stdin_control() {
  stopping_ = true;
  thread_.join();
}

} // namespace weir::cli
