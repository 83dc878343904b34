// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state_inspector.hpp>

#include <algorithm>
#include <typeindex>
#include <vector>

namespace weir::detail {

// NOLINTBEGIN(misc-no-recursion): a state's type may hold itself, which `open_` finds.
/// A CAF inspector that writes down the shape of a type: all that its stored form depends on, and the names of its
/// fields. It acts as if it loaded a value, because only that has to work on one that is default-constructed. Each
/// number that it loads is zero, because `inspect` may go on to use one that it has not initialised, such as a count.
///
/// `i` and `u` are signed and unsigned varints, with the size of their type behind them, `b` a bool, `c` a byte, `f`
/// and `d` a float and a double, and `s` a string. `?X` is an optional, `[X]` a container, `<XY>` a variant, `(XY)` a
/// tuple or a type with `inspect`, and `^` a type inside itself. A field's name stands before it in `"`, and in `'` a
/// duration's unit or the kind of a set or map.
class shape_inspector {
public:
  using result_type = caf::error;
  static constexpr bool is_loading = true;
  static constexpr bool writes_state = true;
  static constexpr bool reads_state = false;

  struct object_access {
    object_access pretty_name(const auto& /*name*/) { return *this; }
    object_access on_load(const auto& /*callback*/) { return *this; }
    object_access on_save(const auto& /*callback*/) { return *this; }
    bool fields(auto... each) { return (each.visit(), ..., true); }
  };

  static constexpr bool has_human_readable_format() { return false; }
  static object_access object(const auto& /*value*/) { return {}; }

  caf::error operator()(auto&&... values) {
    (apply(values), ...);
    return {};
  }

  auto field(const auto& name, auto&&... access) {
    const auto visit = [this, &name, &access...] {
      if constexpr (std::is_convertible_v<decltype(name), std::string_view>)
        add_name(name);
      apply(access...);
    };
    return state_inspector<true>::field_access<decltype(visit)>{visit};
  }

  bool apply(auto&& get, auto&& /*set*/) { return add<std::decay_t<decltype(get())>>(); }

  template <class Value>
  bool apply(Value&& given) {
    using type = std::remove_cvref_t<Value>;
    auto& value = const_cast<type&>(given); // NOLINT(cppcoreguidelines-pro-type-const-cast): such as a map's key.
    if constexpr (std::is_arithmetic_v<type> || std::is_enum_v<type>) {
      constexpr auto letter = letter_of<type>();
      shape_ += letter;
      if constexpr (letter == 'i' || letter == 'u')
        shape_ += std::to_string(sizeof(type));
      value = type{};
    } else if constexpr (!seam::is_annotation<type>) {
      compound(value);
    }
    return true;
  }

  /// Gives an empty text if the type's `inspect` throws.
  template <class T>
  static std::string shape_of() try {
    shape_inspector inspector;
    inspector.add<T>();
    return std::move(inspector.shape_);
  } catch (const std::exception&) {
    return {};
  }

private:
  template <class T>
  static constexpr char letter_of() {
    if constexpr (std::is_floating_point_v<T>)
      return sizeof(T) == sizeof(float) ? 'f' : 'd';
    else if constexpr (std::is_same_v<T, char> || std::is_same_v<T, std::byte>)
      return 'c';
    else if constexpr (std::is_same_v<T, bool>)
      return 'b';
    else
      return std::is_unsigned_v<T> ? 'u' : 'i';
  }

  /// Each kind would drop or reorder some elements that another kind has stored.
  template <class T>
  static std::string kind_of() {
    constexpr bool is_unique = requires(T all, typename T::value_type one) { all.insert(std::move(one)).second; };
    constexpr bool is_map = requires { typename T::mapped_type; };
    return std::string{is_unique ? "" : "multi"} + (is_map ? "map" : "set");
  }

  template <class T>
  bool add() {
    if (std::ranges::count(open_, std::type_index{typeid(T)}) > 0) {
      shape_ += '^';
      return true;
    }
    open_.emplace_back(typeid(T));
    T value{};
    apply(value);
    open_.pop_back();
    return true;
  }

  void add_name(std::string_view name) {
    if (name.find('"') == std::string_view::npos)
      shape_.append(1, '"').append(name) += '"';
  }

  void enclose(std::string_view brackets, const auto& inside) {
    shape_ += brackets.front();
    inside();
    shape_ += brackets.back();
  }

  template <class T>
  void compound(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      shape_ += 's';
    } else if constexpr (is_instance<T, std::chrono::duration>) {
      enclose("''", [this] { shape_ += std::to_string(T::period::num) + '/' + std::to_string(T::period::den); });
      add<typename T::rep>();
      value = T::zero();
    } else if constexpr (is_instance<T, std::chrono::time_point>) {
      add<typename T::duration>();
    } else if constexpr (is_instance<T, std::optional>) {
      shape_ += '?';
      add<typename T::value_type>();
    } else if constexpr (is_instance<T, std::variant>) {
      enclose("<>", [&] { [this]<class... Each>(std::variant<Each...>&) { (this->add<Each>(), ...); }(value); });
    } else if constexpr (requires { std::tuple_size<T>::value; }) { // NOLINT(modernize-type-traits): _v must exist.
      enclose("()", [&] { std::apply([this](auto&... parts) { (this->apply(parts), ...); }, value); });
    } else if constexpr (requires { inspect(*this, value); }) {
      enclose("()", [&] { static_cast<void>(inspect(*this, value)); });
    } else if constexpr (std::ranges::sized_range<T>) {
      if constexpr (requires { typename T::key_type; })
        enclose("''", [this] { shape_ += kind_of<T>(); });
      enclose("[]", [this] { add<std::ranges::range_value_t<T>>(); });
    } else {
      shape_ += "()";
    }
  }

  std::string shape_;
  std::vector<std::type_index> open_;
};
// NOLINTEND(misc-no-recursion)

} // namespace weir::detail
