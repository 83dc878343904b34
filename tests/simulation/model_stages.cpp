// SPDX-License-Identifier: Apache-2.0
#include "model_stages.hpp"

#include <weir/actors/detail/stage_work.hpp>

namespace weir::test {

using namespace detail;

namespace {

using text_record = record<std::string, std::string>;
using text_output = output<std::string, std::string>;
using weights = state_map<std::int64_t, std::int64_t>;

std::int64_t weight_of(offset position) {
  return (position.value + 1) * (position.value + 1) * (position.value + 1);
}

struct add_weight {
  void operator()(const text_record& next, std::int64_t& sum, text_output& out) const {
    sum += factor * weight_of(next.offset);
    out.emit(next.key, next.value);
  }

  /// The newest element takes over the weight of the oldest, once there are three.
  void operator()(const text_record& next, weights& recent, text_output& out) const {
    auto weight = weight_of(next.offset) + recent.get(next.offset.value).value_or(0);
    if (recent.size() >= 3)
      recent.for_each([&](std::int64_t key, std::int64_t oldest) {
        weight += oldest;
        return !recent.erase(key);
      });
    recent.put(next.offset.value, weight);
    out.emit(next.key, next.value);
  }

  std::int64_t factor = 1;
};

template <stage_scope Scope, class State>
using summing = stage_work<Scope, State, add_weight, std::string, std::string, std::string, std::string>;

} // namespace

state_plan model_stages::plan() const {
  const auto migrate = [to = version](std::uint32_t from, std::string_view bytes) -> expected<std::int64_t> {
    return stored_sum(from, bytes) * to;
  };
  state_plan made;
  made.schemas = {schema_of<std::string>(stage<std::int64_t>{"first", version, migrate}, stage_scope::key),
                  has_map ? schema_of<std::string>(stage<weights>{"second"}, stage_scope::partition)
                          : schema_of<std::string>(stage<std::int64_t>{"second"}, stage_scope::partition),
                  schema_of<std::string>(stage<std::int64_t>{"both"}, stage_scope::key)};
  for (std::uint16_t id = 0; auto& next : made.schemas)
    next.id = stage_id{++id};
  return made;
}

std::unique_ptr<task_work> model_stages::make_work(const stage_shape& shape) const {
  const std::vector<shared_codecs<std::string, std::string>> inputs(shape.inputs.size());
  auto schema = plan().schemas.at(static_cast<std::size_t>(shape.state) - 1);
  const add_weight handler{schema.type.version};
  if (shape.scope == stage_scope::key)
    return std::make_unique<summing<stage_scope::key, std::int64_t>>(std::move(schema), handler, inputs);
  if (has_map)
    return std::make_unique<summing<stage_scope::partition, weights>>(std::move(schema), handler, inputs);
  return std::make_unique<summing<stage_scope::partition, std::int64_t>>(std::move(schema), handler, inputs);
}

std::int64_t expected_sum(std::int64_t end) {
  return end * end * (end + 1) * (end + 1) / 4;
}

std::int64_t stored_sum(std::uint32_t version, std::string_view bytes) {
  return from_bytes<std::int64_t>(bytes).value() / version;
}

} // namespace weir::test
