// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/describe.hpp>
#include <weir/runtime/avro/binding.hpp>
#include <weir/runtime/avro/node.hpp>

namespace weir::test {

// NOLINTBEGIN(misc-no-recursion): a value holds values, and a shape is made once for each type.
/// Holds a value of any schema, so that schemas that are made at run time can go through the plans for structs.
struct avro_value {
  std::int64_t number = 0;
  std::string text;
  std::vector<std::byte> bytes;
  std::vector<avro_value> fields;
  std::vector<avro_value> items;
  std::vector<std::string> keys;
  std::size_t branch = 0;
};

/// Describes how an `avro_value` holds the types of one schema. It must outlive its binding.
class avro_value_shapes {
public:
  static constexpr std::size_t max_fields = 8; ///< A record with more does not bind.

  expected<detail::avro::binding_ptr> bind(const detail::avro::schema_ptr& own) {
    return detail::avro::bind_type(own, [&](detail::avro::shape_set& /*unused*/) { return shape_for(*own->root); });
  }

private:
  using shape = detail::avro::shape;
  using form = detail::avro::form;
  using node = detail::avro::node;
  using type = detail::avro::type;

  static avro_value& of(void* value) { return *static_cast<avro_value*>(value); }
  static const avro_value& of(const void* value) { return *static_cast<const avro_value*>(value); }

  /// Makes the value a pointer to one of its members, and gives that member's shape.
  template <auto Member>
  shape& point_to(shape& outer, form kind, std::size_t size) {
    outer.kind = form::pointer;
    outer.count = [](const void* /*value*/) { return std::size_t{1}; };
    outer.open = [](void* value, std::size_t /*index*/) -> void* { return &(of(value).*Member); };
    outer.at = [](const void* value, std::size_t /*index*/) -> const void* { return &(of(value).*Member); };
    auto& inner = shapes_.emplace_back(shape{.kind = kind, .name = outer.name, .size = size, .is_signed = true});
    outer.parts = {{&inner}};
    return inner;
  }

  void describe_record(shape& into, const node& record) {
    auto& inner = point_to<&avro_value::fields>(into, form::record, max_fields * sizeof(avro_value));
    into.open = [](void* value, std::size_t /*index*/) -> void* {
      of(value).fields.resize(max_fields);
      return of(value).fields.data();
    };
    into.at = [](const void* value, std::size_t /*index*/) -> const void* { return of(value).fields.data(); };
    for (std::size_t i = 0; i < std::min(record.fields.size(), max_fields); ++i)
      inner.parts.push_back({shape_for(*record.fields[i].type), record.fields[i].name, i * sizeof(avro_value)});
  }

  /// The map keeps the order of its entries, so that it is written as it was read.
  void describe_map(shape& into, const node& map) {
    into.kind = form::map;
    into.parts = {{shape_for(*map.items)}};
    into.count = [](const void* value) { return of(value).keys.size(); };
    into.truncate = [](void* value, std::size_t /*count*/) {
      of(value).keys.clear();
      of(value).items.clear();
    };
    into.entry = [](void* value, std::string_view key) -> void* {
      of(value).keys.emplace_back(key);
      return &of(value).items.emplace_back();
    };
    into.each_entry = [](const void* value, const detail::avro::entry_visitor& visit) {
      for (std::size_t i = 0; i < of(value).keys.size(); ++i)
        visit(of(value).keys[i], &of(value).items[i]);
    };
  }

  void describe_union(shape& into, const node& choice) {
    into.kind = form::variant;
    for (const auto* const branch : choice.branches)
      into.parts.push_back({shape_for(*branch)});
    into.count = [](const void* value) { return of(value).branch; };
    into.at = [](const void* value, std::size_t /*index*/) { return value; };
    into.open = [](void* value, std::size_t index) { return of(value).branch = index, value; };
  }

  const shape* shape_for(const node& wanted) {
    if (known_.contains(&wanted))
      return known_[&wanted];
    auto& into = shapes_.emplace_back(shape{.name = wanted.name, .size = sizeof(avro_value)});
    known_[&wanted] = &into;
    const std::size_t size = wanted.kind == type::int32 || wanted.kind == type::float32 ? 4 : 8;
    if (wanted.kind == type::boolean) {
      point_to<&avro_value::number>(into, form::boolean, 1);
    } else if (wanted.kind == type::int32 || wanted.kind == type::int64) {
      point_to<&avro_value::number>(into, form::integer, size);
    } else if (wanted.kind == type::float32 || wanted.kind == type::float64) {
      point_to<&avro_value::number>(into, form::real, size);
    } else if (wanted.meaning == detail::avro::logical::decimal && wanted.precision <= 18) {
      point_to<&avro_value::number>(into, form::decimal, size).scale = static_cast<int>(wanted.scale);
    } else if (wanted.kind == type::bytes || wanted.kind == type::fixed) {
      detail::avro::reach_bytes<std::vector<std::byte>>(point_to<&avro_value::bytes>(into, form::bytes, size));
    } else if (wanted.kind == type::string || wanted.kind == type::enumeration) {
      point_to<&avro_value::text>(into, form::text, size);
    } else if (wanted.kind == type::array) {
      auto& inner = point_to<&avro_value::items>(into, form::sequence, size);
      detail::avro::reach_items<std::vector<avro_value>>(inner);
      inner.parts = {{shape_for(*wanted.items)}};
    } else if (wanted.kind == type::record) {
      describe_record(into, wanted);
    } else if (wanted.kind == type::map) {
      describe_map(into, wanted);
    } else if (wanted.kind == type::choice) {
      describe_union(into, wanted);
    }
    return &into;
  }

  std::deque<shape> shapes_;
  std::map<const node*, const shape*> known_;
};
// NOLINTEND(misc-no-recursion)

} // namespace weir::test
