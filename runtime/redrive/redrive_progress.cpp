// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/redrive/redrive_progress.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

constexpr std::string_view progress_format = "weir-redrive";
constexpr std::string_view progress_version = "weir-redrive1;";

constexpr std::array choice_texts{std::pair{"reasons", &letter_choice::reasons},
                                  std::pair{"sources", &letter_choice::sources},
                                  std::pair{"letters", &letter_choice::letters}};
constexpr std::array choice_times{std::pair{"since", &letter_choice::since}, std::pair{"until", &letter_choice::until}};

nlohmann::json write_choice(const letter_choice& choice) {
  auto fields = nlohmann::json::object();
  for (const auto& [name, member] : choice_texts)
    if (!(choice.*member).empty())
      fields[name] = choice.*member;
  for (const auto& [name, member] : choice_times)
    if (const auto time = choice.*member)
      fields[name] = time->time_since_epoch().count();
  return fields;
}

letter_choice read_choice(const nlohmann::json& fields) {
  letter_choice choice;
  for (const auto& [name, member] : choice_texts)
    choice.*member = fields.value(name, std::set<std::string>{});
  for (const auto& [name, member] : choice_times)
    if (fields.contains(name))
      choice.*member = timestamp{std::chrono::milliseconds{fields.at(name).get<std::int64_t>()}};
  return choice;
}

} // namespace

expected<redrive_progress> redrive_progress::read(const stored_commit& stored) try {
  redrive_progress progress{stored.position, false};
  if (!is_in(stored))
    return progress;
  if (!stored.metadata.starts_with(progress_version))
    return fail(errc::unsupported, "a later release of Weir has written it");
  const auto fields = nlohmann::json::parse(stored.metadata.substr(progress_version.size()));
  progress.is_in_doubt_ = fields.value("inDoubt", false);
  for (const auto& next : fields.at("done"))
    for (const auto& range : next.at("offsets"))
      progress.note_done(read_choice(next), {range.at(0).get<std::int64_t>()}, {range.at(1).get<std::int64_t>()});
  return progress;
} catch (const nlohmann::json::exception&) {
  return fail(errc::unreadable_data, "its metadata is damaged");
}

bool redrive_progress::is_in(const stored_commit& stored) {
  return stored.metadata.starts_with(progress_format);
}

stored_commit redrive_progress::to_commit() const {
  auto fields = nlohmann::json::object();
  if (is_in_doubt_)
    fields["inDoubt"] = true;
  auto& done = fields["done"] = nlohmann::json::array();
  for (const auto& next : parts_) {
    auto& offsets = done.emplace_back(write_choice(next.choice))["offsets"];
    for (const auto& [from, to] : next.offsets)
      offsets.push_back({from.value, to.value});
  }
  return {position_, std::string{progress_version} + fields.dump(-1, ' ', true)};
}

offset redrive_progress::limit() const {
  auto end = position_;
  for (const auto& next : parts_)
    end = std::max(end, next.offsets.limit());
  return end;
}

bool redrive_progress::is_done(const raw_message& letter) const {
  return letter.offset < position_ || std::ranges::any_of(
                                          parts_,
                                          [&letter](const part& next) {
                                            return next.offsets.contains(letter.offset) && next.choice.includes(letter);
                                          });
}

void redrive_progress::note_done(const letter_choice& choice, offset from, offset to) {
  from = std::max(from, position_);
  if (from >= to)
    return;
  const auto known = std::ranges::find(parts_, choice, &part::choice);
  (known == parts_.end() ? parts_.emplace_back(part{choice}) : *known).offsets.add(from, to);
}

void redrive_progress::advance(offset to) {
  position_ = std::max(position_, to);
  for (auto& next : parts_)
    next.offsets.erase(offset{0}, position_);
  std::erase_if(parts_, [](const part& next) { return next.offsets.empty(); });
}

} // namespace weir::detail
