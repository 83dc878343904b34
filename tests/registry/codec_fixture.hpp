// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fake_registry.hpp"
#include "shop.hpp"
#include "support/checks.hpp"
#include "support/wait.hpp"

#include <weir/config/detail/codec_setup.hpp>

namespace weir::test {

using namespace std::string_literals;

/// A record as a producer would hand it to Kafka.
struct framed_record {
  std::string bytes;
  std::string id_header;
};

/// Calls codecs as a consumer and a producer of the topic `orders` do, without Kafka.
struct codec_fixture {
  codec_fixture() { use({}); }

  /// Starts a new client, with an empty cache.
  void use(property_map properties) {
    properties.insert(
        {{"schema.registry.url", registry.url()}, {"retries.wait.ms", "10"}, {"retries.max.wait.ms", "20"}});
    shared_setup = std::make_shared<detail::codec_setup>();
    for (const auto& [name, value] : properties)
      shared_setup->properties[name] = {value, "the test"};
  }

  [[nodiscard]] codec_context context(const std::vector<header>& headers = {}) const {
    return {.topic = "orders", .headers = headers, .setup = shared_setup.get()};
  }

  /// Repeats a call until its ordinary short wait is over. On a loaded machine, that may be reported as slow.
  template <class Call>
  static auto settled(Call call) {
    auto result = call();
    const auto waits = [&] {
      return !result && result.error().code == errc::try_later &&
             (result.error().message.empty() || result.error().message.ends_with("has not answered yet"));
    };
    eventually([&] { return !waits() || (result = call(), !waits()); });
    return result;
  }

  template <class T = shop::order>
  [[nodiscard]] expected<T> try_read(const std::string& bytes, const std::vector<header>& headers = {}) const {
    T value{};
    return codec<T>::decode(bytes, value, context(headers)).map([&] { return value; });
  }

  template <class T = shop::order>
  [[nodiscard]] expected<T> read(const std::string& bytes, const std::vector<header>& headers = {}) const {
    return settled([&] { return try_read<T>(bytes, headers); });
  }

  template <class T>
  [[nodiscard]] expected<framed_record> write(const T& value) const {
    std::string local;
    must(codec<T>::encode(value, local));
    return settled([&] {
      framed_record out;
      return detail::find_local_schema(local)
          ->complete(local.substr(detail::local_frame_size), context(), out.bytes, out.id_header)
          .map([&] { return out; });
    });
  }

  fake_registry registry;
  std::shared_ptr<detail::codec_setup> shared_setup;
  /// The order 7, by the schema 1, which is `shop::old_order`.
  std::string seven = fake_registry::frame(registry.add("orders-value", shop::old_order)) + "\x0e";
};

} // namespace weir::test
