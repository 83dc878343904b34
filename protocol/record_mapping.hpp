// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/record.hpp>

#include <type_traits>

namespace weir {

namespace detail {

template <class Member, class Part>
void assign_part(Member& member, const Part& part) {
  if constexpr (std::is_same_v<Part, offset> && std::is_integral_v<Member>)
    member = Member{part.value};
  else if constexpr (std::is_same_v<Part, timestamp> && std::is_integral_v<Member>)
    member = Member{part.time_since_epoch().count()};
  else
    member = part;
}

template <class Member, class Part>
void assign_part(Member& member, const std::optional<Part>& part) {
  if constexpr (std::is_same_v<Member, std::optional<Part>>)
    member = part;
  else if (part)
    assign_part(member, *part);
}

/// Makes functions such as `key_to`, each from the part of a record that `select` picks.
template <class Select>
constexpr auto part_to(Select select) {
  return [select]<class T, class Member>(Member T::* member) {
    return [select, member](T& target, const auto& source) { assign_part(target.*member, select(source)); };
  };
}

} // namespace detail

/// For `into`: takes a pointer to the member that gets the record's key. A null key leaves the member at its default.
inline constexpr auto key_to = detail::part_to([](const auto& x) -> auto& { return x.key; });
/// Like `key_to`, for the value.
inline constexpr auto value_to = detail::part_to([](const auto& x) -> auto& { return x.value; });
/// Like `key_to`, for the topic.
inline constexpr auto topic_to = detail::part_to([](const auto& x) -> auto& { return x.topic; });
/// Like `key_to`, for the partition.
inline constexpr auto partition_to = detail::part_to([](const auto& x) -> auto& { return x.partition; });
/// Like `key_to`, for the offset. The member is an `offset` or a `std::int64_t`.
inline constexpr auto offset_to = detail::part_to([](const auto& x) -> auto& { return x.offset; });
/// Like `key_to`, for the timestamp. A `std::int64_t` member gets milliseconds since 1970.
inline constexpr auto timestamp_to = detail::part_to([](const auto& x) -> auto& { return x.timestamp; });
/// Like `key_to`, for the headers.
inline constexpr auto headers_to = detail::part_to([](const auto& x) -> auto& { return x.headers; });

/// Makes a function from a record to a `T`: `into<order>(key_to(&order::customer), value_to(&order::cents))`.
template <class T, class... Parts>
constexpr auto into(Parts... parts) {
  return [parts...](const auto& source) {
    T target{};
    (parts(target, source), ...);
    return target;
  };
}

} // namespace weir
