// SPDX-License-Identifier: Apache-2.0
#include "listing.hpp"

#include "gauges.hpp"
#include "output.hpp"

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <ctime>

namespace weir::cli {

namespace {

/// Gives the two largest units, as in `3m20s`.
std::string short_duration(std::chrono::milliseconds time) {
  const auto seconds = time.count() / 1000;
  if (seconds < 1)
    return fmt::format("{}ms", time.count());
  if (seconds < 60)
    return fmt::format("{}s", seconds);
  if (seconds < 3600)
    return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 86400)
    return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{:02}h", seconds / 86400, seconds / 3600 % 24);
}

std::string iso_time(timestamp time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  std::tm parts{};
  std::array<char, 64> text{};
  gmtime_r(&seconds, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

void append_json_field(std::string& object, std::string_view name, const cell& value) {
  object += object.size() > 1 ? "," : "";
  detail::append_json_string(object, name);
  object.append(":").append(value.json());
}

} // namespace

cell::cell(std::string json, std::string shown, bool is_number)
    : json_{std::move(json)}, shown_{shown.empty() ? "-" : std::move(shown)}, is_number_{is_number} {}

cell cell::text(std::string_view bytes) {
  std::string json;
  detail::append_json_string(json, bytes);
  return {std::move(json), printable(bytes)};
}

cell cell::number(std::optional<std::int64_t> value) {
  return value ? cell{std::to_string(*value), std::to_string(*value), true} : cell{};
}

cell cell::number(offset position) {
  return position.value < 0 ? cell{} : number(position.value);
}

cell cell::decimal(std::optional<double> value) {
  if (!value || !std::isfinite(*value))
    return {};
  const auto size = std::abs(*value);
  const auto digits = size > 0 && size < 9.95 ? fmt::format("{:.1f}", size) : short_number(size);
  return {fmt::format("{:.3f}", *value), (*value < 0 ? "-" : "") + digits, true};
}

cell cell::flag(bool value) {
  return {value ? "true" : "false", value ? "yes" : "no"};
}

cell cell::time(std::optional<timestamp> value) {
  return value ? number(value->time_since_epoch().count()).shown_as(iso_time(*value)) : cell{};
}

cell cell::duration(std::optional<std::chrono::milliseconds> value) {
  return value ? number(value->count()).shown_as(short_duration(*value)) : cell{};
}

cell cell::list(const std::vector<cell>& items) {
  std::string json = "[";
  std::string shown;
  for (const auto& item : items) {
    json.append(shown.empty() ? "" : ",").append(item.json_);
    shown.append(shown.empty() ? "" : ",").append(item.shown_);
  }
  return {json + ']', std::move(shown)};
}

cell cell::object(const std::vector<std::pair<std::string, cell>>& fields) {
  std::string json = "{";
  std::string shown;
  for (const auto& [name, value] : fields) {
    append_json_field(json, name, value);
    shown.append(shown.empty() ? "" : ", ").append(printable(name)).append("=").append(value.shown_);
  }
  return {json + '}', std::move(shown)};
}

cell cell::shown_as(std::string_view bytes) const {
  return {json_, printable(bytes), is_number_};
}

std::string to_json_lines(const listing& listed) {
  std::string lines;
  for (const auto& row : listed.rows) {
    std::string object = "{";
    for (std::size_t index = 0; index < listed.columns.size(); ++index)
      if (const auto& field = listed.columns[index].field; !field.empty())
        append_json_field(object, field, row.at(index));
    lines.append(object).append("}\n");
  }
  return lines;
}

std::size_t output_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) // NOLINT(cppcoreguidelines-pro-type-vararg)
    return any_width;
  return size.ws_col > 0 ? size.ws_col : 80;
}

expected<void> print(const listing& listed, listing_format format) {
  return print(format == listing_format::json ? to_json_lines(listed) : to_table(listed, output_width()));
}

} // namespace weir::cli
