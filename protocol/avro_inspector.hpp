// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/containers.hpp>

#include <type_traits>

/// @cond
// CAF 0.17 derives the names and callbacks in an `inspect` from this. Declaring it spares the includer CAF's headers.
namespace caf::meta {
struct annotation;
} // namespace caf::meta
/// @endcond

namespace weir {

namespace detail::avro {

template <class T>
const shape* describe(shape_set& shapes);

template <class... Unused>
bool refuse_callback() {
  static_assert(sizeof...(Unused) == 0, "an inspect for Avro may only list members, without callbacks or getters");
  return false;
}

} // namespace detail::avro

// NOLINTBEGIN(misc-no-recursion): a type may hold itself, and `describe` visits each type once.
/// The inspector that finds the members of a struct for Avro. It runs once, at the start. A struct's usual `inspect`
/// serves. To give Avro a list of its own, add the overload `bool inspect(weir::avro_inspector& f, order& x)`.
class avro_inspector {
public:
  /// @cond
  using result_type = bool;
  static constexpr bool is_loading = true;
  static constexpr bool writes_state = true;
  static constexpr bool reads_state = false;
  static constexpr bool has_human_readable_format() { return false; }

  struct field_access {
    detail::avro::part member;

    /// The schema's default takes the place of a fallback.
    field_access fallback(const auto& /*value*/) { return *this; }
    template <class Check>
    field_access invariant(const Check& /*check*/) {
      detail::avro::refuse_callback<Check>();
      return *this;
    }
  };

  struct object_access {
    detail::avro::shape* record;

    object_access pretty_name(std::string_view name) {
      record->name = name;
      return *this;
    }
    template <class Callback>
    object_access on_load(const Callback& /*callback*/) {
      detail::avro::refuse_callback<Callback>();
      return *this;
    }
    object_access on_save(const auto& callback) { return on_load(callback); }
    bool fields(auto... each) { return (record->parts.push_back(std::move(each.member)), ..., true); }
  };

  avro_inspector(detail::avro::shape_set& shapes, detail::avro::shape& record, const void* sample)
      : shapes_{&shapes}, record_{&record}, start_{reinterpret_cast<std::uintptr_t>(sample)} {}

  object_access object(const auto& /*value*/) { return {record_}; }

  template <class Member>
  field_access field(std::string_view name, Member&& member) {
    return {locate(name, std::forward<Member>(member))};
  }

  template <class Get, class... Rest>
  field_access field(std::string_view /*name*/, const Get& /*get*/, const auto& /*set*/, const Rest&... /*rest*/) {
    detail::avro::refuse_callback<Get>();
    return {};
  }

  template <class... Members>
  bool operator()(Members&&... members) {
    return (apply(std::forward<Members>(members)), ..., true);
  }

  template <class Member>
  bool apply(Member&& member) {
    using type = std::remove_cvref_t<Member>;
    if constexpr (!std::is_base_of_v<caf::meta::annotation, type>)
      record_->parts.push_back(locate({}, std::forward<Member>(member)));
    else if constexpr (requires { member.fun(); })
      detail::avro::refuse_callback<type>();
    return true;
  }

  template <class Get>
  bool apply(const Get& /*get*/, const auto& /*set*/) {
    return detail::avro::refuse_callback<Get>();
  }
  /// @endcond

private:
  template <class Member>
  detail::avro::part locate(std::string_view name, Member&& member) {
    using type = std::remove_cvref_t<Member>;
    static_assert(std::is_same_v<Member, type&>, "an inspect for Avro must list members that it can write to");
    const auto offset = reinterpret_cast<std::uintptr_t>(std::addressof(member)) - start_;
    if (offset > record_->size || sizeof(type) > record_->size - offset)
      record_->problem = "lists something that is not one of its members";
    return {detail::avro::describe<type>(*shapes_), std::string{name}, offset};
  }

  detail::avro::shape_set* shapes_;
  detail::avro::shape* record_;
  std::uintptr_t start_;
};
// NOLINTEND(misc-no-recursion)

} // namespace weir
