// SPDX-License-Identifier: Apache-2.0
#include "timed/model_stages.hpp"

#include "timed/handlers.hpp"

#include <algorithm>
#include <set>

namespace weir::test::timed {

namespace {

class stateless_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t, stage_output& out) override {
    if (plan_.kind == stage_kind::map)
      out.results.push_back({next.key, next.time, handlers::mapped(next.value)});
    else if (plan_.kind == stage_kind::flat_map)
      for (const auto& copy : handlers::copies(next.value))
        out.results.push_back({next.key, next.time, copy});
    else if (plan_.kind == stage_kind::merge || handlers::passes(next.value))
      out.results.push_back(next);
  }

  void take_other(const entry& next, std::int64_t, stage_output& out) override { out.results.push_back(next); }
};

class windows_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t watermark, stage_output& out) override {
    auto is_late = false;
    for (auto start = next.time - plan_.first + 1; start <= next.time; ++start) {
      if ((start - plan_.offset) % plan_.second != 0)
        continue;
      if (watermark >= start + plan_.first + plan_.grace) {
        is_late = true;
        continue;
      }
      auto& state = states_[start][next.key];
      handlers::add(state, next.value);
      if (plan_.is_variant)
        out.results.push_back(result(next.key, start, state));
    }
    if (is_late)
      out.late.push_back(next);
  }

  void tick(std::int64_t watermark, stage_output& out) override {
    const auto closing = states_.find(watermark - plan_.grace - plan_.first);
    if (closing != states_.end() && !plan_.is_variant)
      for (const auto& [key, state] : closing->second)
        out.results.push_back(result(key, closing->first, state));
  }

  [[nodiscard]] std::int64_t holds_back() const override { return plan_.grace; }

private:
  [[nodiscard]] entry result(const text& key, std::int64_t start, const std::string& state) const {
    return {key, start + plan_.first - 1, handlers::window_text(start, start + plan_.first, state)};
  }

  std::map<std::int64_t, std::map<text, std::string>> states_;
};

class sessions_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t watermark, stage_output& out) override {
    if (next.time < watermark - plan_.grace) {
      out.late.push_back(next);
      return;
    }
    auto& all = sessions_[next.key];
    const auto is_near = [&](const session& old) {
      return next.time >= old.first - plan_.first && next.time <= old.last + plan_.first;
    };
    session merged{next.time, next.time, ""};
    std::vector<session> parts;
    std::ranges::copy_if(all, std::back_inserter(parts), is_near);
    std::erase_if(all, is_near);
    std::ranges::sort(parts, {}, &session::first);
    for (const auto& part : parts) {
      merged.first = std::min(merged.first, part.first);
      merged.last = std::max(merged.last, part.last);
      if (merged.state.empty())
        merged.state = part.state;
      else
        handlers::merge(merged.state, part.state);
    }
    handlers::add(merged.state, next.value);
    all.push_back(merged);
    if (!plan_.is_variant)
      return;
    for (const auto& part : parts)
      if (part.first != merged.first || part.last != merged.last)
        out.results.push_back({next.key, merged.last, handlers::window_text(part.first, part.last, {})});
    out.results.push_back(result(next.key, merged));
  }

  void tick(std::int64_t watermark, stage_output& out) override {
    for (const auto& [key, all] : sessions_)
      for (const auto& next : all)
        if (!plan_.is_variant && watermark == next.last + holds_back() + 1)
          out.results.push_back(result(key, next));
  }

  [[nodiscard]] std::int64_t holds_back() const override { return plan_.first + plan_.grace; }

private:
  struct session {
    std::int64_t first;
    std::int64_t last;
    std::string state;
  };

  static entry result(const text& key, const session& whole) {
    return {key, whole.last, handlers::window_text(whole.first, whole.last, whole.state)};
  }

  std::map<text, std::vector<session>> sessions_;
};

class timers_model : public model_stage {
public:
  using model_stage::model_stage;

  void take(const entry& next, std::int64_t watermark, stage_output& out) override {
    auto& kept = keys_[next.key];
    const auto wanted = handlers::on_record(next, kept.state);
    if (!wanted.forgets)
      kept.used = std::max({kept.used.value_or(watermark), next.time, watermark});
    apply(next.key, next.time, wanted, out);
    fire(next.key, watermark, watermark, out);
  }

  void tick(std::int64_t watermark, stage_output& out) override {
    for (auto& [key, kept] : keys_) {
      fire(key, watermark, watermark - 1, out);
      if (plan_.first != 0 && kept.used == watermark - plan_.first) {
        kept.state.clear();
        kept.used.reset();
      }
    }
  }

private:
  struct key_state {
    std::string state;
    /// The time from which the TTL counts.
    std::optional<std::int64_t> used;
    std::set<std::int64_t> timers;
  };

  void fire(const text& key, std::int64_t until, std::int64_t watermark, stage_output& out) {
    auto& kept = keys_[key];
    while (!kept.timers.empty() && *kept.timers.begin() <= until) {
      const auto at = kept.timers.extract(kept.timers.begin()).value();
      apply(key, at, handlers::on_timer(at, kept.state), out);
      if (!kept.used && !kept.state.empty())
        kept.used = watermark;
    }
  }

  void apply(const text& key, std::int64_t time, const handlers::actions& wanted, stage_output& out) {
    auto& kept = keys_[key];
    if (wanted.emit)
      out.results.push_back({key, time, wanted.emit});
    for (const auto at : wanted.cancel)
      kept.timers.erase(at);
    kept.timers.insert(wanted.set.begin(), wanted.set.end());
    if (wanted.forgets)
      kept.state.clear();
  }

  std::map<text, key_state> keys_;
};

} // namespace

std::unique_ptr<model_stage> make_model_stage(const stage_plan& plan) {
  switch (plan.kind) {
    case stage_kind::windows:
      return std::make_unique<windows_model>(plan);
    case stage_kind::sessions:
      return std::make_unique<sessions_model>(plan);
    case stage_kind::table_join:
    case stage_kind::stream_join:
      return make_model_join(plan);
    case stage_kind::timers:
      return std::make_unique<timers_model>(plan);
    default:
      return std::make_unique<stateless_model>(plan);
  }
}

} // namespace weir::test::timed
