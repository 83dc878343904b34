// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"
#include "json_reader.hpp"
#include "line_types.hpp"

namespace weir::cli {

/// Makes records of the lines that `weir produce` reads. It leaves their partitions as the lines name them.
class line_parser {
public:
  static constexpr std::size_t max_line_bytes = std::size_t{256} << 20U;

  line_parser(const produce_command& command, line_types types) : command_{&command}, types_{std::move(types)} {}

  /// Gives nothing for a line that stands for no record. `errc::invalid_option` means that a flag is missing.
  expected<std::optional<text_record>> parse(std::string_view line);

  /// Refuses the first bytes of the input if `parse` is sure to refuse their first line.
  [[nodiscard]] expected<void> check_start(std::string_view bytes) const;

private:
  [[nodiscard]] expected<void> check_format(std::string_view line) const;
  [[nodiscard]] expected<text_record> split(std::string_view line) const;
  [[nodiscard]] expected<std::string> encode(std::string_view text, const part_type& type) const;

  const produce_command* command_;
  line_types types_;
  bool has_read_ = false;
  bool has_record_ = false; ///< An earlier line was not empty.
};

} // namespace weir::cli
