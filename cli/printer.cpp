// SPDX-License-Identifier: Apache-2.0
#include "printer.hpp"

#include <weir/protocol/text.hpp>

#include <spdlog/spdlog.h>
#include <unistd.h>

namespace weir::cli {

printer::printer(const consume_command& command, json_writer json)
    : format_{command.format}, json_{std::move(json)}, is_terminal_{isatty(STDOUT_FILENO) == 1},
      limit_{command.count.value_or(std::numeric_limits<std::int64_t>::max())} {}

template <class Field>
void printer::format_all(const batch<Field, Field>& records) {
  for (const auto& next : records) {
    if (format_ == output_format::json)
      json_.append(text_, next);
    else if (format_ != output_format::none && next.value)
      append_value(*next.value);
    if (format_ != output_format::none) {
      text_ += '\n';
      line_ends_.emplace_back(text_.size(), next.offset);
    }
    if (++count_ == limit_) {
      records.retry_from(next.offset + 1);
      stopping_ = true;
    }
  }
}

bool printer::print(const field_batch& records) {
  if (stopping_ || records.is_stale()) {
    records.retry_from(offset{0});
    return !stopping_;
  }
  if (count_ == 0)
    first_ = std::chrono::steady_clock::now();
  if (has_strings_)
    format_all(batch<std::string, std::string>{detail::batch_access::packed(records), nullptr});
  else
    format_all(records);
  write(records);
  last_ = std::chrono::steady_clock::now();
  if (json_.has_replaced_bytes() && !std::exchange(has_warned_, true))
    spdlog::warn("bytes that are not UTF-8 are printed as U+FFFD; the field \"exact\" keeps them, and so do --key-type "
                 "blob and --value-type blob");
  return !stopping_;
}

void printer::append_value(const std::string& value) {
  if (is_terminal_)
    text_ += printable(value);
  else
    text_ += value;
}

void printer::append_value(const field& value) {
  std::visit(
      [this]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::string>)
          append_value(held);
        else
          append_text(text_, held);
      },
      value);
}

void printer::write(const field_batch& records) {
  const auto [written, outcome] = output_.write_lines(text_);
  const auto taken = awaits_reader_ ? output_.await_reader(written) : written;
  if (taken < written)
    spdlog::info("the reader has not taken the last {} bytes, so their records are not committed", written - taken);
  const auto unwritten = std::ranges::upper_bound(line_ends_, taken, {}, &std::pair<std::size_t, offset>::first);
  if (unwritten != line_ends_.end()) {
    records.retry_from(unwritten->second);
    count_ -= line_ends_.end() - unwritten;
    outcome_ = outcome;
    stopping_ = true;
  }
  text_.clear();
  line_ends_.clear();
}

std::string printer::summary() const {
  const auto seconds = std::chrono::duration<double>{last_ - first_}.count();
  return fmt::format("{} records in {:.3f} s, {:.0f} records/s", count_, seconds,
                     seconds > 0 ? static_cast<double>(count_) / seconds : 0);
}

} // namespace weir::cli
