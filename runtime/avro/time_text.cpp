// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/logical_text.hpp>

#include <chrono>

namespace weir::detail::avro {

namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

void append_padded(std::string& out, std::int64_t value, std::size_t width, std::string_view suffix = {}) {
  const auto digits = std::to_string(value);
  out.append(width - digits.size(), '0').append(digits).append(suffix);
}

/// Takes the parts of a time off the front of a text. After a part that is wrong, `is_complete` stays false.
class time_scanner {
public:
  explicit time_scanner(std::string_view text) : rest_{text} {}

  /// Gives the days since 1970.
  std::int64_t date() {
    const std::chrono::year year{number(4, 9999, "-")};
    const std::chrono::month month{static_cast<unsigned>(number(2, 12, "-"))};
    const auto day = year / month / number(2, 31);
    require(day.ok());
    return is_valid_ ? std::chrono::sys_days{day}.time_since_epoch().count() : 0;
  }

  /// Gives the nanoseconds since midnight.
  std::int64_t clock() {
    const auto minutes = hours_and_minutes();
    require(take(":"));
    auto total = (minutes * 60 + number(2, 59)) * nanoseconds_per_second;
    if (take(".")) {
      require(has_digit());
      for (auto weight = nanoseconds_per_second / 10; has_digit(); weight /= 10)
        total += weight * number(1, weight == 0 ? 0 : 9);
    }
    return total;
  }

  /// Gives the nanoseconds by which the zone is ahead of UTC.
  std::int64_t zone() {
    if (take("Zz"))
      return 0;
    const auto sign = rest_.starts_with('-') ? -1 : 1;
    require(take("+-"));
    return sign * hours_and_minutes() * 60 * nanoseconds_per_second;
  }

  bool take(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_.front()) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void require(bool holds) { is_valid_ = is_valid_ && holds; }
  [[nodiscard]] bool is_complete() const { return is_valid_ && rest_.empty(); }

private:
  [[nodiscard]] bool has_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  std::int64_t hours_and_minutes() {
    const std::int64_t hours = number(2, 23, ":");
    return hours * 60 + number(2, 59);
  }

  int number(int width, int max, std::string_view separator = {}) {
    int value = 0;
    for (; width > 0 && has_digit(); --width, rest_.remove_prefix(1))
      value = value * 10 + (rest_.front() - '0');
    require(width == 0 && value <= max && (separator.empty() || take(separator)));
    return value;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

} // namespace

std::optional<std::string> format_time(std::int64_t ticks, const time_unit& unit) {
  using namespace std::chrono;
  const auto per_day = nanoseconds_per_day / unit.nanoseconds;
  const sys_days day{days{ticks / per_day - (ticks % per_day < 0 ? 1 : 0)}};
  std::string text;
  if (unit.member == form::time_span) {
    if (day != sys_days{})
      return std::nullopt;
  } else {
    if (day < sys_days{year{0} / 1 / 1} || day > sys_days{year{9999} / 12 / 31})
      return std::nullopt;
    const year_month_day date{day};
    append_padded(text, int{date.year()}, 4, "-");
    append_padded(text, unsigned{date.month()}, 2, "-");
    append_padded(text, unsigned{date.day()}, 2);
    if (per_day == 1)
      return text;
    text += 'T';
  }
  const auto per_second = nanoseconds_per_second / unit.nanoseconds;
  const auto in_day = (ticks % per_day + per_day) % per_day;
  append_padded(text, in_day / per_second / 3600, 2, ":");
  append_padded(text, in_day / per_second / 60 % 60, 2, ":");
  append_padded(text, in_day / per_second % 60, 2, ".");
  append_padded(text, in_day % per_second, std::to_string(per_second).size() - 1,
                unit.member == form::system_time ? "Z" : "");
  return text;
}

std::optional<std::int64_t> parse_time(std::string_view text, const time_unit& unit) {
  const bool has_date = unit.member != form::time_span;
  const bool has_clock = unit.nanoseconds != nanoseconds_per_day;
  time_scanner scanner{text};
  const auto days = has_date ? scanner.date() : 0;
  scanner.require(!has_date || !has_clock || scanner.take("Tt "));
  auto in_day = has_clock ? scanner.clock() : 0;
  if (has_clock && unit.member == form::system_time)
    in_day -= scanner.zone();
  const auto total = int128{days} * nanoseconds_per_day + in_day;
  const auto ticks = total / unit.nanoseconds;
  if (!scanner.is_complete() || total % unit.nanoseconds != 0 || ticks < INT64_MIN || ticks > INT64_MAX)
    return std::nullopt;
  return static_cast<std::int64_t>(ticks);
}

} // namespace weir::detail::avro
