// SPDX-License-Identifier: Apache-2.0

// Uses the optional targets of an installed Weir.
#include <weir/actors/monitor.hpp>
#include <weir/protocol/avro_codec.hpp>
#include <weir/protocol/json_codec.hpp>
#include <weir/protocol/protobuf_codec.hpp>
#include <weir/weir.hpp>

#include <google/protobuf/wrappers.pb.h>

int main() {
  weir::monitor watcher;
  google::protobuf::Int32Value number;
  std::vector<int> numbers;
  using name_codec = weir::codec<weir::as_avro<std::string>>;
  std::string bytes;
  weir::as_avro<std::string> name;
  const bool decodes = name_codec::encode({"ann"}, bytes) && name_codec::decode(bytes, name, {}) &&
                       name.value == "ann" &&
                       weir::protobuf_codec<google::protobuf::Int32Value>::decode("\x08\x07", number) &&
                       weir::json_codec<std::vector<int>>::decode("[7]", numbers);
  return decodes && numbers == std::vector{number.value()} && watcher.listen("0") &&
                 weir::file_or_postgres("postgresql://").open_url && weir::rocksdb_in("state").open
             ? 0
             : 1;
}
