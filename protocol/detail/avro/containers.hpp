// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/shape.hpp>

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

/// The functions by which the codec reaches into containers whose types it does not know.
namespace weir::detail::avro {

template <class T>
T& as(void* value) {
  return *static_cast<T*>(value);
}

template <class T>
const T& as(const void* value) {
  return *static_cast<const T*>(value);
}

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept byte_like = std::is_same_v<T, std::byte> || std::is_same_v<T, unsigned char> || std::is_same_v<T, char>;

template <class T>
concept byte_vector = is_a<T, std::vector> && byte_like<typename T::value_type>;

template <class T>
inline constexpr bool is_byte_array = false;
template <byte_like Byte, std::size_t Size>
inline constexpr bool is_byte_array<std::array<Byte, Size>> = Size > 0;

template <class T>
concept sequence_like = requires(T all) {
  { all[0] } -> std::same_as<typename T::value_type&>;
  all.emplace_back();
};

template <class T>
concept map_like = std::is_same_v<typename T::key_type, std::string> && requires(T all, std::string key) {
  { all[key] } -> std::same_as<typename T::mapped_type&>;
};

template <class T>
void reach_bytes(shape& into) {
  into.assign = [](void* value, std::string_view bytes) {
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    as<T>(value).assign(first, first + bytes.size());
  };
  into.view = [](const void* value) {
    return std::string_view{reinterpret_cast<const char*>(as<T>(value).data()), as<T>(value).size()};
  };
}

template <class T>
void reach_content(shape& into) {
  into.open = [](void* value, std::size_t /*index*/) -> void* {
    auto& holder = as<T>(value);
    if constexpr (is_a<T, std::optional>) {
      return std::addressof(holder ? *holder : holder.emplace());
    } else { // The earlier content is not used again, since it may be const or a copy of the record may share it.
      auto made = std::make_unique<std::remove_const_t<typename T::element_type>>();
      void* const content = made.get();
      holder = std::move(made);
      return content;
    }
  };
  into.truncate = [](void* value, std::size_t /*count*/) { as<T>(value).reset(); };
  into.count = [](const void* value) -> std::size_t { return as<T>(value) ? 1 : 0; };
  into.at = [](const void* value, std::size_t /*index*/) -> const void* {
    const auto& holder = as<T>(value);
    return holder ? std::addressof(*holder) : nullptr;
  };
}

template <class T, std::size_t... Index>
void reach_alternatives(shape& into, std::index_sequence<Index...> /*all*/) {
  into.open = [](void* value, std::size_t index) {
    auto& all = as<T>(value);
    void* found = nullptr;
    static_cast<void>(
        ((index == Index &&
          (found = std::addressof(all.index() == Index ? std::get<Index>(all) : all.template emplace<Index>()))) ||
         ...));
    return found;
  };
  into.count = [](const void* value) { return as<T>(value).index(); };
  into.at = [](const void* value, std::size_t /*index*/) {
    return std::visit([](const auto& held) -> const void* { return std::addressof(held); }, as<T>(value));
  };
}

template <class T>
void reach_items(shape& into) {
  into.open = [](void* value, std::size_t index) -> void* {
    auto& all = as<T>(value);
    return std::addressof(index < all.size() ? all[index] : all.emplace_back());
  };
  into.truncate = [](void* value, std::size_t count) { as<T>(value).resize(count); };
  into.count = [](const void* value) -> std::size_t { return as<T>(value).size(); };
  into.at = [](const void* value, std::size_t index) -> const void* { return std::addressof(as<T>(value)[index]); };
}

template <class T>
void reach_entries(shape& into) {
  into.entry = [](void* value, std::string_view key) -> void* {
    return std::addressof(as<T>(value)[std::string{key}]);
  };
  into.truncate = [](void* value, std::size_t /*count*/) { as<T>(value).clear(); };
  into.count = [](const void* value) -> std::size_t { return as<T>(value).size(); };
  into.each_entry = [](const void* value, const entry_visitor& visit) {
    for (const auto& [key, held] : as<T>(value))
      visit(key, std::addressof(held));
  };
}

} // namespace weir::detail::avro
