// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/logical_text.hpp>

#include <weir/runtime/avro/limits.hpp>

#include <algorithm>

namespace weir::detail::avro {

namespace {

bool has_sign_bit(std::string_view bytes) {
  return !bytes.empty() && static_cast<unsigned char>(bytes.front()) >= 0x80;
}

/// Computes `number * factor + carry`, for digits in `base` with the highest first.
void multiply_and_add(std::string& number, unsigned base, unsigned factor, unsigned carry) {
  for (auto i = number.size(); i-- > 0; carry /= base) {
    carry += static_cast<unsigned char>(number[i]) * factor;
    number[i] = static_cast<char>(carry % base);
  }
  for (; carry > 0; carry /= base)
    number.insert(number.begin(), static_cast<char>(carry % base));
}

/// The number may not be zero.
void negate(std::string& bytes) {
  for (auto& byte : bytes)
    byte = static_cast<char>(~static_cast<unsigned char>(byte));
  multiply_and_add(bytes, 256, 1, 1);
}

/// Takes an exponent off the end of the text. Gives 0 if there is none, and nothing if it is wrong.
std::optional<std::int32_t> take_exponent(std::string_view& text) {
  const auto mark = text.find_first_of("eE");
  if (mark == std::string_view::npos)
    return 0;
  auto digits = text.substr(mark + 1);
  digits.remove_prefix(digits.starts_with('+') && !digits.starts_with("+-") ? 1 : 0);
  text = text.substr(0, mark);
  return json_tree{json_kind::number, std::string{digits}}.as_number<std::int32_t>();
}

} // namespace

std::string_view without_padding(std::string_view bytes) {
  while (bytes.size() > 1 && bytes.front() == (has_sign_bit(bytes.substr(1)) ? '\xff' : '\0'))
    bytes.remove_prefix(1);
  return bytes;
}

std::string padded_for(const node& type, std::string_view bytes) {
  bytes = without_padding(bytes);
  const auto padding = type.kind == type::fixed ? type.size - bytes.size() : 0;
  return std::string(padding, has_sign_bit(bytes) ? '\xff' : '\0').append(bytes);
}

std::optional<decimal_digits> digits_of(std::string_view bytes) {
  std::string magnitude{without_padding(bytes)};
  if (magnitude.size() > max_decimal_digits / 2) // A byte holds more than two digits.
    return std::nullopt;
  decimal_digits value{has_sign_bit(magnitude), {}};
  if (value.is_negative)
    negate(magnitude);
  for (const auto byte : magnitude)
    multiply_and_add(value.digits, 10, 256, static_cast<unsigned char>(byte));
  for (auto& digit : value.digits)
    digit = static_cast<char>(digit + '0');
  return value;
}

std::string format_decimal(const decimal_digits& value, std::size_t scale) {
  auto text = std::string(scale + 1 - std::min(scale + 1, value.digits.size()), '0') + value.digits;
  if (scale > 0)
    text.insert(text.size() - scale, 1, '.');
  return (value.is_negative ? "-" : "") + text;
}

std::optional<std::string> parse_decimal(std::string_view text, const node& type) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const auto exponent = take_exponent(text);
  const auto point = std::min(text.find('.'), text.size());
  const auto fraction = text.substr(std::min(point + 1, text.size()));
  auto digits = std::string{text.substr(0, point)}.append(fraction);
  if (!exponent || digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  // The zeros at the end are counted apart from the digits, so that a large exponent takes no memory.
  auto zeros = *exponent + static_cast<std::int64_t>(type.scale) - std::ssize(fraction);
  for (; digits.ends_with('0'); ++zeros)
    digits.pop_back();
  digits.erase(0, digits.find_first_not_of('0'));
  std::string bytes;
  if (!digits.empty()) {
    if (zeros < 0 || digits.size() + static_cast<std::size_t>(zeros) > type.precision)
      return std::nullopt;
    for (const auto digit : digits.append(static_cast<std::size_t>(zeros), '0'))
      multiply_and_add(bytes, 256, 10, static_cast<unsigned>(digit - '0'));
  }
  bytes.insert(bytes.begin(), '\0');
  if (is_negative && !digits.empty())
    negate(bytes);
  return padded_for(type, bytes);
}

} // namespace weir::detail::avro
