// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/bound.hpp>

#include <weir/runtime/avro/json.hpp>
#include <weir/runtime/avro/limits.hpp>
#include <weir/runtime/avro/refusal.hpp>

namespace weir::detail::avro {

namespace {

[[noreturn]] void refuse_member(const node& type, const shape& held) {
  refuse_schema("the schema has " + to_string(type) + ", which needs " + wanted_member(type) + ", not " + held.name);
}

/// Whether the names of two alternatives show that they are not each other's branch.
bool names_tell_apart(const node& one, const shape& held_one, const node& other, const shape& held_other) {
  const auto name_of = [](const shape& held) {
    return held.kind == form::pointer ? held.parts[0].type->name : held.name;
  };
  const auto first = name_of(held_one);
  const auto second = name_of(held_other);
  if (first == one.name || second == other.name)
    return true;
  return (is_like_name(first, one.name) || is_like_name(second, other.name)) && !is_like_name(first, other.name) &&
         !is_like_name(second, one.name);
}

// NOLINTBEGIN(misc-no-recursion): each pair of types is bound once.
class binder {
public:
  /// A trial only asks whether types fit, and so starts no further trials.
  binder(decltype(binding::pairs)& pairs, bool is_trial) : pairs_{&pairs}, is_trial_{is_trial} {}

  const bound* bind(const node& type, const shape& held) {
    const auto [place, is_new] = pairs_->try_emplace({&type, &held}, bound{&type, &held});
    if (is_new) {
      if (++depth_ > max_plan_depth)
        refuse_schema("its types are nested more than " + std::to_string(max_plan_depth) + " levels deep");
      fill(place->second, type, held);
      --depth_;
    }
    return &place->second;
  }

private:
  void fill(bound& into, const node& type, const shape& held) {
    const bool is_sequence = held.kind == form::sequence || held.kind == form::bits;
    into.is_indirect = held.kind == form::pointer && (type.kind != type::choice || !type.position_of("null"));
    if (into.is_indirect)
      into.parts = {{bind(type, *held.parts[0].type)}};
    else if (type.kind == type::choice)
      bind_union(into, type, held);
    else if (type.kind == type::record && held.kind == form::record)
      bind_record(into, type, held);
    else if ((type.kind == type::array && is_sequence) || (type.kind == type::map && held.kind == form::map))
      into.parts = {{bind(*type.items, *held.parts[0].type)}};
    else if (!holds_leaf(held, type))
      refuse_member(type, held);
    else if (held.kind == form::enumeration)
      into.enumerators = match_enumerators(held, type);
  }

  [[nodiscard]] bool could_be_swapped(const bound& one, const bound& other) const {
    if (is_trial_)
      return false;
    try {
      decltype(binding::pairs) pairs;
      binder trial{pairs, true};
      trial.bind(*one.type, *other.held);
      trial.bind(*other.type, *one.held);
      return true;
    } catch (const refusal&) {
      return false;
    }
  }

  /// Gives the member for each field: by name if `inspect` gives names, and otherwise by position.
  static std::vector<const part*> members_for(const node& type, const shape& held, bool has_names) {
    if (!held.problem.empty())
      refuse_schema("the inspect of " + held.name + ' ' + held.problem);
    if (!has_names && held.parts.size() != type.fields.size())
      refuse_schema(to_string(type) + " has " + std::to_string(type.fields.size()) + " field(s), but the inspect of " +
                    held.name + " lists " + std::to_string(held.parts.size()) + " member(s)");
    std::vector<const part*> members(type.fields.size());
    for (std::size_t i = 0; i < held.parts.size(); ++i) {
      const auto& member = held.parts[i];
      const auto index = has_names ? type.position_of(member.name) : i;
      if (!index)
        refuse_schema(to_string(type) + " has no field " + in_quotes(member.name) + ", which " + held.name + " has");
      const auto overlaps = [&](const part* other) {
        return other && other->offset < member.offset + member.type->size &&
               member.offset < other->offset + other->type->size && member.type->kind != form::nothing &&
               other->type->kind != form::nothing;
      };
      if (members[*index] || std::ranges::any_of(members, overlaps))
        refuse_schema("the inspect of " + held.name + " lists a name or a member for the second time at the field " +
                      in_quotes(type.fields[*index].name));
      members[*index] = &member;
    }
    return members;
  }

  void bind_record(bound& into, const node& type, const shape& held) {
    const bool has_names = std::ranges::none_of(held.parts, [](const part& member) { return member.name.empty(); });
    const auto members = members_for(type, held, has_names);
    for (std::size_t i = 0; i < members.size(); ++i) {
      const auto& next = type.fields[i];
      in_field(next.name, [&] {
        if (!members[i])
          refuse_schema("the inspect of " + held.name + " lists no member of this name");
        into.parts.push_back({bind(*next.type, *members[i]->type), members[i]->offset});
        if (next.default_value && !is_trial_)
          encode_default(next, errc::invalid_option);
      });
    }
    for (std::size_t i = 0; i < members.size() && !has_names; ++i)
      for (std::size_t j = i + 1; j < members.size(); ++j)
        if (could_be_swapped(*into.parts[i].value, *into.parts[j].value))
          refuse_schema("the fields " + in_quotes(type.fields[i].name) + " and " + in_quotes(type.fields[j].name) +
                        " could be swapped unnoticed, because the inspect of " + held.name +
                        " gives no names; add an overload for weir::avro_inspector& f that returns "
                        "f.object(x).fields(f.field(\"NAME\", x.MEMBER), ...)");
  }

  void bind_union(bound& into, const node& type, const shape& held) {
    const auto null = type.position_of("null");
    const auto* inner = &held;
    if (null && (held.kind == form::optional || held.kind == form::pointer)) {
      into.nullable = &held;
      inner = held.parts[0].type;
    }
    const auto count = type.branches.size() - (into.nullable ? 1 : 0);
    if (inner->kind == form::variant)
      into.variant = inner;
    if (count != (into.variant ? inner->parts.size() : 1))
      refuse_member(type, held);
    std::size_t next = 0;
    for (const auto* const branch : type.branches) {
      if (into.nullable && branch->kind == type::null) {
        into.parts.emplace_back();
      } else {
        into.parts.push_back({bind(*branch, into.variant ? *inner->parts[next].type : *inner), next});
        ++next;
      }
    }
    for (std::size_t i = 0; i < into.parts.size(); ++i)
      for (std::size_t j = i + 1; j < into.parts.size(); ++j)
        if (into.parts[i].value && into.parts[j].value)
          check_order(*into.parts[i].value, *into.parts[j].value);
  }

  void check_order(const bound& one, const bound& other) const {
    if (one.held != other.held && !names_tell_apart(*one.type, *one.held, *other.type, *other.held) &&
        could_be_swapped(one, other))
      refuse_schema(one.held->name + " and " + other.held->name + " each fit both " + to_string(*one.type) + " and " +
                    to_string(*other.type) + "; list them in the union's order, and give them the schema's names, " +
                    "as their own or by pretty_name in inspect");
  }

  decltype(binding::pairs)* pairs_;
  bool is_trial_;
  std::size_t depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<binding_ptr> bind_type(schema_ptr own, const shape_source& type) {
  auto made = std::make_shared<binding>();
  made->own = std::move(own);
  const auto& held = *type(made->shapes);
  try {
    made->root = binder{made->pairs, false}.bind(*made->own->root, held);
    return made;
  } catch (const refusal& problem) {
    return fail(problem.as_error(held.name + " does not fit its Avro schema"));
  }
}

} // namespace weir::detail::avro
