// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/key_collection.hpp>
#include <weir/protocol/detail/state/ordered_bytes.hpp>
#include <weir/protocol/state_bytes.hpp>

/// \file
/// States whose elements are stored one by one. A handler reads only the elements that it asks for, and a checkpoint
/// writes only those that changed. Their calls throw if the state cannot be read, which resets the region.

namespace weir {

namespace detail {

template <class T>
T decode_state(task_context& context, std::string_view bytes) {
  auto value = from_bytes<T>(bytes);
  if (!value)
    context.fail_with(context.schema.type_refusal(value.error().message), failure_class::lasting);
  return std::move(*value);
}

template <class T>
void encode_state(task_context& context, std::string& out, const T& value) try {
  append_bytes(out, value);
} catch (const bad_bytes& problem) {
  context.fail_with({errc::actor_failed, std::string{"its state cannot be saved: "} + problem.what()},
                    failure_class::lasting);
}

template <class T>
void put_element(key_collection& elements, std::string_view element, const T& value) {
  std::string bytes;
  encode_state(elements.context(), bytes, value);
  elements.put(element, bytes);
}

/// Returns whether a scan goes on.
template <class Visit, class... Arguments>
bool visit_element(Visit& visit, const Arguments&... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<Visit&, const Arguments&...>>)
    return visit(arguments...), true;
  else
    return visit(arguments...);
}

} // namespace detail

/// A stage's state that is a sorted map. A handler gets it by reference, and may use it until it returns.
///
/// `Key` is a whole number, an enum, a `std::string`, a duration or a time point, or a pair or tuple of those. `Value`
/// is any type that a state can have.
template <class Key, class Value>
class state_map {
public:
  /// For Weir's own use.
  explicit state_map(detail::key_collection& elements) : elements_{&elements} {}
  /// It cannot be copied, because it holds no elements itself.
  state_map(const state_map&) = delete;
  state_map& operator=(const state_map&) = delete;
  ~state_map() = default;

  /// The number of elements, which is known without reading them.
  [[nodiscard]] std::size_t size() const { return elements_->size(); }
  /// Whether there is no element.
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Whether there is an element with this key.
  [[nodiscard]] bool contains(const Key& key) const { return elements_->get(detail::ordered_bytes(key)).has_value(); }

  /// Gives a copy of an element's value. To change the element, `put` it.
  [[nodiscard]] std::optional<Value> get(const Key& key) const {
    const auto bytes = elements_->get(detail::ordered_bytes(key));
    return bytes ? std::optional<Value>{detail::decode_state<Value>(elements_->context(), *bytes)} : std::nullopt;
  }

  /// Adds an element, or replaces its value.
  void put(const Key& key, const Value& value) { detail::put_element(*elements_, detail::ordered_bytes(key), value); }
  /// Removes an element, and returns whether there was one.
  bool erase(const Key& key) { return elements_->erase(detail::ordered_bytes(key)); }
  /// Removes all elements.
  void clear() { elements_->clear(); }

  /// Calls `visit(key, value)` for each element, in the order of the keys. `visit` may return false to stop. It may
  /// change or erase the element that it is given; whether the rest of the scan shows other changes is open.
  template <class Visit>
  void for_each(Visit visit) const {
    elements_->scan("", std::nullopt, as_visitor(visit));
  }

  /// Does the same for the keys from `from` to before `until`.
  template <class Visit>
  void scan(const Key& from, const Key& until, Visit visit) const {
    elements_->scan(detail::ordered_bytes(from), detail::ordered_bytes(until), as_visitor(visit));
  }

  /// Reads the `element` of a `stored_state` that belongs to such a map.
  static expected<Key> key_of(std::string_view element) try {
    return detail::take_ordered<Key>(element);
  } catch (const detail::bad_bytes& problem) {
    return fail(errc::unreadable_data, problem.what());
  }

private:
  template <class Visit>
  detail::key_collection::visitor as_visitor(Visit& visit) const {
    return [&visit, &context = elements_->context()](std::string_view element, std::string_view bytes) {
      const auto key = key_of(element);
      if (!key)
        context.fail_with(context.schema.refusal(key.error().code, key.error().message),
                          detail::failure_class::lasting);
      return detail::visit_element(visit, *key, detail::decode_state<Value>(context, bytes));
    };
  }

  detail::key_collection* elements_;
};

/// A stage's state that is a list, which grows at its end and shrinks at both. A handler gets it by reference, and may
/// use it until it returns. `Value` is any type that a state can have.
template <class Value>
class state_list {
public:
  /// For Weir's own use.
  explicit state_list(detail::key_collection& elements) : elements_{&elements} {}
  /// It cannot be copied, because it holds no elements itself.
  state_list(const state_list&) = delete;
  state_list& operator=(const state_list&) = delete;
  ~state_list() = default;

  /// The number of elements, which is known without reading them.
  [[nodiscard]] std::size_t size() const { return elements_->size(); }
  /// Whether there is no element.
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// Gives a copy of an element. This and the other calls throw `std::out_of_range` if there is no such element.
  [[nodiscard]] Value at(std::size_t index) const {
    return detail::decode_state<Value>(elements_->context(), elements_->get(existing(index)).value());
  }

  /// Gives a copy of the first element.
  [[nodiscard]] Value front() const { return at(0); }
  /// Gives a copy of the last element.
  [[nodiscard]] Value back() const { return at(size() - 1); }

  /// Replaces an element.
  void set(std::size_t index, const Value& value) { detail::put_element(*elements_, existing(index), value); }
  /// Adds an element at the end.
  void push_back(const Value& value) { detail::put_element(*elements_, element_at(size()), value); }
  /// Removes the last element.
  void pop_back() { elements_->erase(existing(size() - 1)); }

  /// Removes the first element.
  void pop_front() {
    elements_->erase(existing(0));
    elements_->set_first(elements_->first() + 1);
  }

  /// Removes all elements.
  void clear() { elements_->clear(); }

  /// Calls `visit(value)` for each element, from the first. `visit` may return false to stop.
  template <class Visit>
  void for_each(Visit visit) const {
    scan(0, size(), std::move(visit));
  }

  /// Does the same for the indexes from `from` to before `until`, as far as there are such elements.
  template <class Visit>
  void scan(std::size_t from, std::size_t until, Visit visit) const {
    elements_->scan(element_at(std::min(from, size())), element_at(std::min(until, size())),
                    [&](std::string_view /*element*/, std::string_view bytes) {
                      return detail::visit_element(visit, detail::decode_state<Value>(elements_->context(), bytes));
                    });
  }

private:
  [[nodiscard]] std::string element_at(std::size_t index) const {
    return detail::ordered_bytes(elements_->first() + index);
  }

  [[nodiscard]] std::string existing(std::size_t index) const {
    if (index >= size())
      throw std::out_of_range{"weir: the state_list has no such element"};
    return element_at(index);
  }

  detail::key_collection* elements_;
};

} // namespace weir
