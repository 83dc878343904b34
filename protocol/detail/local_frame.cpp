// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/local_frame.hpp>

#include <openssl/sha.h>

#include <map>
#include <mutex>

namespace weir::detail {

namespace {

struct local_schema_table {
  std::mutex mutex;
  std::map<std::string, const local_schema*, std::less<>> by_frame;
};

local_schema_table& local_schemas() {
  static auto& table = *new local_schema_table;
  return table;
}

} // namespace

std::string add_local_schema(std::string_view identity, const local_schema& schema) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(identity.data()), identity.size(), digest.data());
  auto frame = std::string{local_frame_mark}.append(digest.begin(), digest.end());
  frame.resize(local_frame_size);
  auto& table = local_schemas();
  const std::scoped_lock lock{table.mutex};
  table.by_frame.try_emplace(frame, &schema);
  return frame;
}

const local_schema* find_local_schema(std::string_view bytes) {
  auto& table = local_schemas();
  const std::scoped_lock lock{table.mutex};
  const auto found = table.by_frame.find(bytes.substr(0, local_frame_size));
  return found == table.by_frame.end() ? nullptr : found->second;
}

} // namespace weir::detail
