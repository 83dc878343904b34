// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/avro_codec.hpp>
#include <weir/protocol/json_schema_codec.hpp>
#include <weir/protocol/protobuf_schema_codec.hpp>

#include <parcel.pb.h>

/// The types that the tests of the registry read and write.
namespace shop {

struct order {
  std::int64_t id = 0;
  std::string note{};

  friend bool operator==(const order&, const order&) = default;
};

template <class Inspector>
auto inspect(Inspector& f, order& x) {
  return f.object(x).fields(f.field("id", x.id), f.field("note", x.note));
}

/// Its schema calls `id` a string.
struct misfit : order {};

template <class Inspector>
auto inspect(Inspector& f, misfit& x) {
  return f.object(x).fields(f.field("id", x.id), f.field("note", x.note));
}

struct review {
  std::string author{};
  std::int32_t stars = 0;

  friend bool operator==(const review&, const review&) = default;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(review, author, stars)
};

/// An older schema of `order`, and one that cannot be read as it.
inline constexpr auto old_order = R"({"type":"record","name":"shop.Order","fields":[{"name":"id","type":"int"}]})";
inline constexpr auto text_order = R"({"type":"record","name":"shop.Order","fields":[{"name":"id","type":"string"}]})";

} // namespace shop

template <>
struct weir::codec<shop::order> : weir::avro_codec<shop::order> {
  static constexpr auto schema = R"({"type":"record","name":"shop.Order","fields":[{"name":"id","type":"long"},)"
                                 R"({"name":"note","type":"string","default":"none"}]})";
};

template <>
struct weir::codec<shop::misfit> : weir::avro_codec<shop::misfit> {
  static std::string schema() {
    return R"({"type":"record","name":"Misfit","fields":[{"name":"id","type":"string"},{"name":"note","type":"string"}]})";
  }
};

template <>
struct weir::codec<shop::review> : weir::json_schema_codec<shop::review> {
  static constexpr auto schema = R"({"title":"Review","type":"object","properties":{"author":{"type":"string"},)"
                                 R"("stars":{"type":"integer"}}})";
};

template <>
struct weir::codec<shop::Label> : weir::protobuf_schema_codec<shop::Label> {};
template <>
struct weir::codec<shop::Parcel> : weir::protobuf_schema_codec<shop::Parcel> {};
template <>
struct weir::codec<shop::Parcel::Item> : weir::protobuf_schema_codec<shop::Parcel::Item> {};
