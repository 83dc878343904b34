// SPDX-License-Identifier: Apache-2.0
#include "printer.hpp"

#include <weir/protocol/detail/text_pieces.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/spdlog.h>
#include <unistd.h>

namespace weir::cli {

namespace {

/// Only a single record makes a batch larger than this.
constexpr std::size_t max_copied_batch = std::size_t{1} << 20U;

} // namespace

printer::printer(const consume_command& command, json_writer json)
    : format_{command.format}, format_string_{command.format_string}, json_{std::move(json)},
      is_terminal_{isatty(STDOUT_FILENO) == 1},
      limit_{command.count.value_or(std::numeric_limits<std::int64_t>::max())} {}

void printer::expect_types(field_decoder key, field_decoder value) {
  key_decoder_ = key;
  value_decoder_ = value;
  has_strings_ = key == decoder_for("string", "") && value == key;
}

[[gnu::always_inline]] inline void printer::end_record(const auto& records, offset at) {
  if (format_ != output_format::none) {
    if (format_ != output_format::string)
      text_ += '\n';
    line_ends_.emplace_back(formatted_ + text_.size(), at);
  }
  if (++count_ == limit_) {
    records.retry_from(at + 1);
    stopping_ = true;
  }
}

template <class Field>
void printer::format_all(const batch<Field, Field>& records) {
  for (const auto& next : records) {
    if (format_ == output_format::json)
      json_.append(text_, next);
    else if (format_ != output_format::none && next.value)
      append_value(*next.value);
    end_record(records, next.offset);
  }
}

/// Prints any format, without holding a copy of a record or of its line.
void printer::format_in_pieces(const field_batch& records) {
  for (const auto& next : records.views()) {
    const auto key = view_field(key_decoder_, next.key);
    const auto value = view_field(value_decoder_, next.value);
    if (!key || !value) {
      detail::batch_access::packed(records).ack_state->note(
          {next.offset, detail::failure_cause::malformed,
           key ? "value: " + value.error().message : "key: " + key.error().message});
      continue;
    }
    if (format_ == output_format::json)
      json_.append(text_, next, *key, *value, [this] { write_if_long(); });
    else if (format_ == output_format::string)
      append_formatted(next, *key, *value);
    else if (format_ == output_format::value)
      append_field(*value);
    end_record(records, next.offset);
  }
}

void printer::append_formatted(const record_view& source, const std::optional<field_view>& key,
                               const std::optional<field_view>& value) {
  for (const auto& [text, letter] : format_string_) {
    text_ += text;
    if (letter == 'k' || letter == 's')
      append_field(letter == 'k' ? key : value);
    else
      append_letter(letter, source);
  }
}

/// Writes what kcat does: -1 as the size of a null, and NULL as a header's null value.
void printer::append_letter(char letter, const record_view& source) {
  const auto size_of = [](std::optional<std::string_view> bytes) { return bytes ? std::ssize(*bytes) : -1; };
  switch (letter) {
    case 't':
      text_ += source.topic;
      break;
    case 'p':
      append_text(text_, source.partition);
      break;
    case 'o':
      append_text(text_, source.offset.value);
      break;
    case 'T':
      append_text(text_, source.timestamp ? source.timestamp->time_since_epoch().count() : -1);
      break;
    case 'K':
    case 'S':
      append_text(text_, size_of(letter == 'K' ? source.key : source.value));
      break;
    case 'R': {
      std::string bytes;
      std::ignore = codec<std::int32_t>::encode(static_cast<std::int32_t>(size_of(source.value)), bytes);
      append_value(bytes);
      break;
    }
    case 'h':
      for (const char* separator = ""; const auto next : source.headers) {
        text_ += std::exchange(separator, ",");
        append_in_pieces(next.name);
        text_ += '=';
        append_in_pieces(next.value.value_or("NULL"));
      }
      break;
    default:
      break;
  }
}

void printer::append_field(const std::optional<field_view>& shown) {
  if (shown)
    std::visit([this](const auto& held) { append_in_pieces(held); }, *shown);
}

bool printer::print(const field_batch& records) {
  if (stopping_ || records.is_stale()) {
    records.retry_from(offset{0});
    return !stopping_;
  }
  if (count_ == 0)
    first_ = std::chrono::steady_clock::now();
  if (const auto& packed = detail::batch_access::packed(records);
      format_ == output_format::string || packed.records->bytes().size() > max_copied_batch)
    format_in_pieces(records);
  else if (has_strings_)
    format_all(batch<std::string, std::string>{packed, nullptr});
  else
    format_all(records);
  finish_batch(records);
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

void printer::append_in_pieces(std::string_view value) {
  for (; !value.empty(); write_if_long()) {
    if (const auto piece = detail::take_text_piece(value); is_terminal_)
      text_ += printable(piece);
    else
      text_ += piece;
  }
}

void printer::append_in_pieces(std::span<const std::byte> value) {
  for (; !value.empty(); write_if_long())
    detail::append_base64(text_, detail::take_blob_piece(value));
}

void printer::write_if_long() {
  if (text_.size() >= detail::max_piece_size)
    write_text();
}

/// Once a write has fallen short, no later text of the batch is written, since that would leave a gap.
void printer::write_text() {
  if (written_ == formatted_) {
    auto [written, outcome] = output_.write_lines(text_);
    written_ += written;
    outcome_ = std::move(outcome);
  }
  formatted_ += text_.size();
  text_.clear();
}

void printer::finish_batch(const field_batch& records) {
  write_text();
  formatted_ = 0;
  const auto written = std::exchange(written_, 0);
  const auto taken = awaits_reader_ ? output_.await_reader(written) : written;
  if (taken < written)
    spdlog::info("the reader has not taken the last {} bytes, so their records are not committed", written - taken);
  const auto unwritten = std::ranges::upper_bound(line_ends_, taken, {}, &std::pair<std::size_t, offset>::first);
  if (unwritten != line_ends_.end()) {
    records.retry_from(unwritten->second);
    count_ -= line_ends_.end() - unwritten;
    stopping_ = true;
  }
  line_ends_.clear();
}

std::string printer::summary() const {
  const auto seconds = std::chrono::duration<double>{last_ - first_}.count();
  return fmt::format("{} records in {:.3f} s, {:.0f} records/s", count_, seconds,
                     seconds > 0 ? static_cast<double>(count_) / seconds : 0);
}

} // namespace weir::cli
