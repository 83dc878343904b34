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

  /// Names the decoders that the batches have. Call it before the first batch.
  void expect_types(field_decoder key, field_decoder value);

  /// Says which parts are JSON texts already. Call it before the first batch.
  void embed_json(bool keys, bool values) { json_.embed_json(keys, values); }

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
  void format_in_pieces(const field_batch& records);
  void append_formatted(const record_view& source, const std::optional<field_view>& key,
                        const std::optional<field_view>& value);
  void append_letter(char letter, const record_view& source);
  void append_field(const std::optional<field_view>& shown);
  void end_record(const auto& records, offset at);
  void append_value(const std::string& value);
  void append_value(const field& value);
  void append_in_pieces(std::string_view value);
  void append_in_pieces(std::span<const std::byte> value);
  void append_in_pieces(const field& value) { append_value(value); }
  void write_if_long();
  void write_text();
  void finish_batch(const field_batch& records);

  output_format format_;
  record_format format_string_;
  json_writer json_;
  standard_output output_;
  bool is_terminal_;
  bool awaits_reader_ = false;
  field_decoder key_decoder_ = nullptr;
  field_decoder value_decoder_ = nullptr;
  bool has_strings_ = false; ///< It spares each key and value a call through its decoder.
  std::int64_t limit_;
  std::int64_t count_ = 0;
  std::atomic<bool> stopping_ = false;
  bool has_warned_ = false;
  expected<void> outcome_;
  std::chrono::steady_clock::time_point first_;
  std::chrono::steady_clock::time_point last_;

  // Of the batch under way:
  std::string text_;
  std::size_t formatted_ = 0; ///< The bytes before `text_`.
  std::size_t written_ = 0;   ///< How many of those the output has taken.
  std::vector<std::pair<std::size_t, offset>> line_ends_;
};

} // namespace weir::cli
