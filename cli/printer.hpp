// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"
#include "field.hpp"
#include "output.hpp"

#include <weir/protocol/batch.hpp>

namespace weir::cli {

using field_batch = batch<field, field>;

/// Writes batches to standard output, and hands back every record whose line did not reach the reader whole.
class printer {
public:
  printer(const consume_command& command, json_writer json);

  /// Prints a batch, and returns whether the command should go on.
  bool print(const field_batch& records);

  /// Makes a line count as printed only once it has left the pipe. Call it before the first batch.
  void await_reader() { awaits_reader_ = true; }

  /// Says that keys and values are strings, which spares each a call through its decoder. Call it before the first
  /// batch.
  void expect_strings() { has_strings_ = true; }

  /// Refuses further batches, and sets a deadline for a slow reader. Any thread may call this.
  void stop() {
    stopping_ = true;
    output_.stop();
  }

  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }

  /// The number of records, and how fast they came from the first to the last.
  [[nodiscard]] std::string summary() const;

private:
  template <class Field>
  void format_all(const batch<Field, Field>& records);
  void append_value(const std::string& value);
  void append_value(const field& value);
  void write(const field_batch& records);

  output_format format_;
  json_writer json_;
  standard_output output_;
  bool is_terminal_;
  bool awaits_reader_ = false;
  bool has_strings_ = false;
  std::int64_t limit_;
  std::int64_t count_ = 0;
  std::atomic<bool> stopping_ = false;
  bool has_warned_ = false;
  expected<void> outcome_;
  std::string text_;
  std::vector<std::pair<std::size_t, offset>> line_ends_;
  std::chrono::steady_clock::time_point first_;
  std::chrono::steady_clock::time_point last_;
};

} // namespace weir::cli
