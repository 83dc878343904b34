// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/caf_seam.hpp>
#include <weir/protocol/detail/wire.hpp>

#include <chrono>
#include <ranges>
#include <stdexcept>
#include <tuple>
#include <variant>

namespace weir::detail {

/// Thrown when a value cannot be written as state, or bytes cannot be read as one.
struct bad_bytes : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr int max_state_depth = 100;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

/// Stands outside the inspector, so that the compiler reports a type once and not for both loading and saving.
template <class T>
void require_inspect() {
  static_assert(!std::is_same_v<T, T>, "a state, or a member of it, needs an inspect function, as CAF's messages do");
}

/// An inspector for both of CAF's styles, which saves to a string or loads from a view. It throws `bad_bytes`.
// NOLINTBEGIN(misc-no-recursion): a state's type may hold itself, and `max_state_depth` bounds that.
/// The CAF inspector that writes or reads the stored form of state.
template <bool Loads>
class state_inspector {
public:
  using bytes_type = std::conditional_t<Loads, std::string_view, std::string>;
  using result_type = caf::error;
  static constexpr bool is_loading = Loads;
  static constexpr bool writes_state = Loads;
  static constexpr bool reads_state = !Loads;

  /// Names, fallbacks and invariants are for formats that people write.
  template <class Visit>
  struct field_access {
    Visit visit;
    field_access fallback(const auto& /*value*/) { return *this; }
    field_access invariant(const auto& /*predicate*/) { return *this; }
  };

  struct object_access {
    std::function<bool()> afterwards{};
    object_access pretty_name(const auto& /*name*/) { return *this; }
    object_access on_load(auto callback) { return Loads ? object_access{as_check(callback)} : *this; }
    object_access on_save(auto callback) { return Loads ? *this : object_access{as_check(callback)}; }
    bool fields(auto... each) {
      (each.visit(), ...);
      return !afterwards || afterwards();
    }
  };

  explicit state_inspector(bytes_type& bytes) : bytes_{&bytes} {}

  static constexpr bool has_human_readable_format() { return false; }

  caf::error operator()(auto&&... values) {
    (apply(values), ...);
    return {};
  }

  static object_access object(const auto& /*value*/) { return {}; }

  auto field(const auto& /*name*/, auto&&... access) {
    const auto visit = [this, &access...] { apply(access...); };
    return field_access<decltype(visit)>{visit};
  }

  bool apply(auto&& get, auto&& set) {
    std::decay_t<decltype(get())> value{};
    if constexpr (!Loads)
      value = get();
    apply(value);
    if constexpr (Loads)
      require(as_check([&] { return set(std::move(value)); })(), "a setter refuses its value");
    return true;
  }

  template <class Value>
  bool apply(Value&& given) {
    using type = std::remove_cvref_t<Value>;
    auto& value = const_cast<type&>(given); // NOLINT(cppcoreguidelines-pro-type-const-cast): such as a map's key.
    if constexpr (seam::is_annotation<type>) {
      require(seam::run_annotation<Loads>(value), "a callback of inspect fails");
    } else if constexpr (std::is_arithmetic_v<type> || std::is_enum_v<type>) {
      number(value);
    } else {
      require(++depth_ <= max_state_depth, "it is nested more than 100 levels deep");
      compound(value);
      --depth_;
    }
    return true;
  }

  /// Saves the parts as one string.
  void put_text(std::initializer_list<std::string_view> parts) {
    std::size_t size = 0;
    for (const auto next : parts)
      size += next.size();
    count(size, 0);
    for (const auto next : parts)
      *bytes_ += next;
  }

  /// Loads a string without a copy.
  std::string_view take_text() {
    const auto size = count(0, SIZE_MAX);
    require(size <= bytes_->size(), "the bytes are fewer than their type needs");
    return std::exchange(*bytes_, bytes_->substr(size)).substr(0, size);
  }

private:
  static void require(bool holds, const char* otherwise) {
    if (!holds)
      throw bad_bytes{otherwise};
  }

  /// CAF's callbacks return nothing, whether they succeeded, or an error.
  template <class Callback>
  static auto as_check(Callback callback) {
    return [callback]() mutable {
      if constexpr (std::is_void_v<decltype(callback())>)
        return callback(), true;
      else if constexpr (std::is_same_v<decltype(callback()), bool>)
        return callback();
      else
        return callback() == caf::none;
    };
  }

  template <class T>
  void fixed(T& value) {
    if constexpr (Loads)
      require(wire::get(*bytes_, value), "the bytes are fewer than their type needs");
    else
      wire::put(*bytes_, value);
  }

  void varint(std::uint64_t& value) {
    if constexpr (Loads)
      require(wire::get_varint(*bytes_, value), "the bytes are fewer than their type needs");
    else
      wire::put_varint(*bytes_, value);
  }

  template <class T>
  void number(T& value) {
    static_assert(!std::is_same_v<T, long double> && !std::is_same_v<T, wchar_t>, "this type differs between machines");
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, char> || std::is_same_v<T, std::byte>) {
      fixed(value);
    } else if constexpr (std::is_enum_v<T>) {
      auto wide = static_cast<std::int64_t>(value); // The compiler may choose an enum's sign.
      number(wide);
      value = static_cast<T>(wide);
    } else if constexpr (std::is_signed_v<T>) {
      const std::int64_t before{value};
      auto folded = static_cast<std::uint64_t>(before) << 1U ^ (before < 0 ? UINT64_MAX : 0);
      varint(folded);
      narrow(value, static_cast<std::int64_t>(folded >> 1U ^ (0 - (folded & 1U))));
    } else {
      std::uint64_t wide = value;
      varint(wide);
      narrow(value, wide);
    }
  }

  template <class T, class Wide>
  static void narrow(T& value, Wide wide) {
    if constexpr (Loads)
      require(static_cast<Wide>(value = static_cast<T>(wide)) == wide, "a number does not fit its type");
  }

  /// Loading gives no count above `max`.
  std::size_t count(std::uint64_t present, std::size_t max) {
    varint(present);
    require(!Loads || present <= max, "a count is too large");
    return present;
  }

  template <class T>
  void compound(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      if constexpr (Loads)
        value = take_text();
      else
        put_text({value});
    } else if constexpr (is_instance<T, std::chrono::duration>) {
      apply([&] { return value.count(); }, [&](auto ticks) { value = T{ticks}; });
    } else if constexpr (is_instance<T, std::chrono::time_point>) {
      apply([&] { return value.time_since_epoch(); }, [&](auto since) { value = T{since}; });
    } else if constexpr (is_instance<T, std::optional>) {
      if (count(value ? 1 : 0, 1) == 0)
        value.reset();
      else
        apply(value ? *value : value.emplace());
    } else if constexpr (is_instance<T, std::variant>) {
      constexpr auto size = std::variant_size_v<T>;
      alternative(value, count(value.index(), size - 1), std::make_index_sequence<size>{});
    } else if constexpr (requires { std::tuple_size<T>::value; }) { // NOLINT(modernize-type-traits): _v must exist.
      std::apply([this](auto&... parts) { (this->apply(parts), ...); }, value);
    } else if constexpr (requires { inspect(*this, value); }) {
      require(as_check([&] { return inspect(*this, value); })(), "inspect fails");
    } else if constexpr (std::ranges::sized_range<T>) {
      elements(value);
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      require_inspect<T>();
    }
  }

  template <class Variant, std::size_t... Index>
  void alternative(Variant& value, std::size_t chosen, std::index_sequence<Index...> /*all*/) {
    ((chosen == Index && apply(value.index() == Index ? std::get<Index>(value) : value.template emplace<Index>())),
     ...);
  }

  template <class Range>
  void elements(Range& range) {
    const auto size = count(std::ranges::size(range), bytes_->size());
    if constexpr (!Loads) {
      for (const auto& next : range)
        apply(next);
    } else {
      range.clear();
      for (std::size_t i = 0; i < size; ++i) {
        auto next = blank_element(range);
        apply(next);
        range.insert(range.end(), std::move(next));
      }
    }
  }

  template <class Range>
  static auto blank_element(const Range& /*range*/) {
    if constexpr (requires { typename Range::mapped_type; })
      return std::pair<typename Range::key_type, typename Range::mapped_type>{};
    else
      return typename Range::value_type{};
  }

  bytes_type* bytes_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

} // namespace weir::detail
