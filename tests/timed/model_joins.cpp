// SPDX-License-Identifier: Apache-2.0
#include "timed/handlers.hpp"
#include "timed/model_stages.hpp"

#include <algorithm>

namespace weir::test::timed {

namespace {

class table_join_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t watermark, stage_output& out) override {
    if (next.time < watermark - plan_.grace) {
      out.late.push_back(next);
      return;
    }
    if (!next.value) {
      out.results.push_back(next);
      return;
    }
    if (next.key)
      joined_.push_back(next);
    const entry* newest = nullptr;
    for (const auto& version : versions_)
      if (next.key && version.key == next.key && version.time <= next.time && (!newest || version.time >= newest->time))
        newest = &version;
    const auto row = newest ? newest->value : text{};
    if (row || plan_.is_variant)
      out.results.push_back({next.key, next.time, handlers::joined(*next.value, row)});
  }

  void take_other(const entry& next, std::int64_t, stage_output& out) override {
    versions_.push_back(next);
    if (next.key && std::ranges::any_of(joined_, [&](const entry& old) { return old.time >= next.time; }))
      out.other_late.push_back(next);
  }

private:
  std::vector<entry> versions_;
  std::vector<entry> joined_;
};

class stream_join_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t watermark, stage_output& out) override {
    if (next.time < watermark - plan_.grace) {
      out.late.push_back(next);
      return;
    }
    if (!next.value) {
      out.results.push_back(next);
      return;
    }
    for (const auto& right : rights_)
      match(next, right, out);
    if (next.key)
      insert(lefts_, next);
    else if (plan_.is_variant)
      out.results.push_back({next.key, next.time, handlers::joined(*next.value, {})});
  }

  void take_other(const entry& next, std::int64_t watermark, stage_output& out) override {
    if (next.time < watermark - plan_.grace) {
      out.other_late.push_back(next);
      return;
    }
    if (!next.value) {
      out.results.push_back(next);
      return;
    }
    for (const auto& left : lefts_)
      match(left, next, out);
    insert(rights_, next);
  }

  void tick(std::int64_t watermark, stage_output& out) override {
    for (const auto& left : lefts_)
      if (plan_.is_variant && watermark == left.time + holds_back() + 1 &&
          std::ranges::none_of(rights_, [&](const entry& right) { return belong_together(left, right); }))
        out.results.push_back({left.key, left.time, handlers::joined(shown(left.value), {})});
  }

  [[nodiscard]] std::int64_t holds_back() const override { return plan_.grace + (plan_.is_variant ? plan_.second : 0); }

private:
  /// Keeps a side in the order of time, key and arrival.
  static void insert(std::vector<entry>& side, const entry& next) {
    side.insert(
        std::ranges::find_if(
            side, [&](const entry& old) { return std::tie(old.time, old.key) > std::tie(next.time, next.key); }),
        next);
  }

  [[nodiscard]] bool belong_together(const entry& left, const entry& right) const {
    return left.key && left.key == right.key && right.time >= left.time - plan_.first &&
           right.time <= left.time + plan_.second;
  }

  void match(const entry& left, const entry& right, stage_output& out) const {
    if (belong_together(left, right))
      out.results.push_back(
          {left.key, std::max(left.time, right.time), handlers::joined(shown(left.value), right.value)});
  }

  std::vector<entry> lefts_;
  std::vector<entry> rights_;
};

} // namespace

std::unique_ptr<model_stage> make_model_join(const stage_plan& plan) {
  if (plan.kind == stage_kind::table_join)
    return std::make_unique<table_join_model>(plan);
  return std::make_unique<stream_join_model>(plan);
}

} // namespace weir::test::timed
