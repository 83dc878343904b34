// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/schema.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/avro/limits.hpp>
#include <weir/runtime/avro/node.hpp>
#include <weir/runtime/avro/refusal.hpp>

#include <set>

namespace weir::detail::avro {

namespace {

// NOLINTBEGIN(misc-no-recursion): `max_json_depth` bounds it.
/// Compares two values without regard to the order of an object's members.
bool is_same_json(const json_tree& one, const json_tree& other) {
  const auto in_order = [](const json_tree& of) {
    std::vector<const json_tree*> items(of.items.size());
    std::ranges::transform(of.items, items.begin(), [](const json_tree& item) { return &item; });
    std::ranges::stable_sort(items, {}, &json_tree::key);
    return items;
  };
  return one.kind == other.kind && one.text == other.text &&
         std::ranges::equal(in_order(one), in_order(other), [](const json_tree* left, const json_tree* right) {
           return left->key == right->key && is_same_json(*left, *right);
         });
}

const json_tree& attribute(const json_tree& definition, std::string_view name, std::string_view owner) {
  const auto* const found = definition.find(name);
  if (!found)
    refuse_schema(std::string{owner} + " needs the attribute " + in_quotes(name));
  return *found;
}

const std::string& name_in(const json_tree& value, std::string_view what) {
  if (value.kind != json_kind::string || value.text.empty())
    refuse_schema(std::string{what} + " must be a string that is not empty");
  return value.text;
}

const std::vector<json_tree>& list_in(const json_tree& value) {
  if (value.kind != json_kind::array)
    refuse_schema(in_quotes(value.key) + " must be an array");
  return value.items;
}

void check_name_size(std::string_view name) {
  if (name.size() > max_name_bytes)
    refuse_schema("the name " + in_quotes(name) + " is longer than " + std::to_string(max_name_bytes) + " bytes");
}

std::vector<std::string> aliases_in(const json_tree& definition) {
  std::vector<std::string> names;
  if (const auto* const given = definition.find("aliases"); given && given->kind != json_kind::null)
    for (const auto& alias : list_in(*given))
      names.push_back(name_in(alias, "an alias"));
  return names;
}

void add_position(node& into, std::string_view name, std::string_view what) {
  if (!into.positions.emplace(name, into.positions.size()).second)
    refuse_schema(to_string(into) + " has the " + std::string{what} + ' ' + in_quotes(name) + " twice");
}

void read_symbols(node& into, const json_tree& definition) {
  for (const auto& symbol : list_in(attribute(definition, "symbols", to_string(into))))
    add_position(into, into.symbols.emplace_back(name_in(symbol, "a symbol")), "symbol");
  if (const auto* const given = definition.find("default"); given && given->kind != json_kind::null) {
    into.default_symbol = into.position_of(name_in(*given, "an enum's default"));
    if (!into.default_symbol)
      refuse_schema("the default " + in_quotes(given->text) + " is no symbol of " + to_string(into));
  }
}

void read_size(node& into, const json_tree& definition) {
  const auto owner = "fixed " + in_quotes(into.name);
  const auto size = attribute(definition, "size", owner).as_number<std::size_t>();
  if (!size || *size > max_payload_bytes)
    refuse_schema("the size of " + owner + " must be a whole number from 0 to " + std::to_string(max_payload_bytes));
  into.size = *size;
}

/// Reads the documents of one schema, each of which may use the names of those before it.
class schema_parser {
public:
  explicit schema_parser(schema& into) : into_{&into} {}

  const node* read_document(std::string_view text) {
    return read(into_->documents.emplace_back(parse_json_tree(without_comments(std::string{text}), max_schema_bytes)),
                {});
  }

private:
  struct named_type {
    const node* parsed;
    const json_tree* definition;
    std::size_t document;
  };

  node& add(type kind) { return into_->nodes.emplace_back(node{.kind = kind}); }

  const node* read(const json_tree& given, std::string_view space) {
    if (given.kind == json_kind::string)
      return look_up(given.text, space);
    if (given.kind == json_kind::array)
      return read_union(given, space);
    if (given.kind != json_kind::object)
      refuse_schema(R"(a type must be a name in quotes, such as "null", an object or an array)");
    const auto& inner = attribute(given, "type", "a type's object");
    const auto kind = inner.kind == json_kind::string ? type_named(inner.text) : std::nullopt;
    if (!kind)
      return read(inner, space);
    if (kind == type::record || kind == type::enumeration || kind == type::fixed)
      return read_named(*kind, given, space);
    auto& made = add(*kind);
    if (kind == type::array)
      made.items = read(attribute(given, "items", "an array"), space);
    else if (kind == type::map)
      made.items = read(attribute(given, "values", "a map"), space);
    else
      read_logical_type(made, given);
    return &made;
  }

  const node* look_up(std::string_view name, std::string_view space) {
    if (const auto kind = type_named(name); kind && *kind <= type::string) {
      auto& known = primitives_[*kind];
      return known ? known : known = &add(*kind);
    }
    const auto full = qualified(name, space);
    for (const auto candidate : {std::string_view{full}, name})
      if (const auto found = named_.find(candidate); found != named_.end())
        return found->second.parsed;
    refuse_schema("the type " + in_quotes(full) + " is defined neither before its use nor in a reference");
  }

  const node* read_union(const json_tree& given, std::string_view space) {
    auto& made = add(type::choice);
    for (const auto& item : given.items) {
      const auto* const branch = read(item, space);
      if (branch->kind == type::choice)
        refuse_schema("a union may not hold another union");
      add_position(made, branch_name(*branch), "branch");
      made.branches.push_back(branch);
    }
    return &made;
  }

  const node* read_named(type kind, const json_tree& given, std::string_view space) {
    if (const auto* const own = given.find("namespace"); own && own->kind != json_kind::null)
      space = own->kind == json_kind::string && own->text.empty() ? own->text : name_in(*own, "a namespace");
    auto name = qualified(name_in(attribute(given, "name", "a record, an enum or a fixed type"), "a name"), space);
    check_name_size(name);
    if (const auto taken = type_named(name); simple_name(name).empty() || (taken && *taken <= type::string))
      refuse_schema("a type may not have the name " + in_quotes(name));
    if (const auto found = named_.find(name); found != named_.end()) {
      // Two references may each hold a copy of a type that they share.
      const auto& earlier = found->second;
      if (earlier.document == into_->documents.size())
        refuse_schema("the type " + in_quotes(name) + " is defined twice");
      if (!is_same_json(*earlier.definition, given))
        refuse_schema("a reference defines the type " + in_quotes(name) + " in another way");
      return earlier.parsed;
    }
    auto& made = add(kind);
    made.name = std::move(name);
    made.aliases = aliases_in(given);
    named_.emplace(made.name, named_type{&made, &given, into_->documents.size()});
    if (kind == type::record) {
      read_fields(made, given);
    } else if (kind == type::enumeration) {
      read_symbols(made, given);
    } else {
      read_size(made, given);
      read_logical_type(made, given);
    }
    return &made;
  }

  void read_fields(node& into, const json_tree& given) {
    const auto owner = "a field of " + to_string(into);
    for (const auto& next : list_in(attribute(given, "fields", to_string(into)))) {
      const auto& name = name_in(attribute(next, "name", owner), "a field's name");
      check_name_size(name);
      add_position(into, name, "field");
      in_field(name, [&] {
        const auto* const parsed = read(attribute(next, "type", owner), namespace_of(into.name));
        into.fields.push_back({name, aliases_in(next), parsed, next.find("default")});
      });
    }
  }

  schema* into_;
  std::map<std::string_view, named_type> named_;
  std::map<type, const node*> primitives_;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<schema_ptr> parse_schema(std::string_view text, std::span<const std::string> references) {
  std::set<std::string_view> distinct{references.begin(), references.end()};
  auto size = text.size();
  for (const auto reference : distinct)
    size += reference.size();
  if (size > max_schema_bytes)
    return fail(errc::invalid_option,
                "the Avro schema is longer than " + format_size(max_schema_bytes) + ", with its references");
  auto made = std::make_shared<schema>();
  schema_parser parser{*made};
  std::size_t next = 0;
  try {
    for (; next < references.size(); ++next)
      if (distinct.erase(references[next]) > 0)
        parser.read_document(references[next]);
    made->root = parser.read_document(text);
    return made;
  } catch (refusal& problem) {
    problem.code = errc::invalid_option;
    const auto part = next < references.size() ? "reference " + std::to_string(next + 1) + " of " : "";
    return fail(problem.as_error(part + "the Avro schema is not valid"));
  }
}

std::string_view full_name(const schema& parsed) {
  return parsed.root->name;
}

} // namespace weir::detail::avro
