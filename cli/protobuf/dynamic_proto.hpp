// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../schema_json.hpp"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/dynamic_message.h>

namespace weir::cli {

/// One message of a Protobuf schema that is known only at run time. Threads may share it.
class dynamic_proto {
public:
  /// Fails with `errc::malformed_record` only if the path leads to no message.
  static expected<std::shared_ptr<const dynamic_proto>> make(const detail::registry::schema& source,
                                                             const detail::registry::message_path& path);

  /// These use Protobuf's JSON form with the fields' own names. They fail with `errc::malformed_record`.
  expected<void> to_json(std::string_view payload, json_form& out) const;
  expected<void> from_json(std::string_view text, std::string& out) const;

  [[nodiscard]] std::string name() const { return std::string{prototype_->GetDescriptor()->full_name()}; }

private:
  expected<void> add_file(const std::string& name, const std::string& text);
  void add_well_known_file(const std::string& name);
  [[nodiscard]] bool gives_back(const std::string& json, const google::protobuf::Message& original) const;

  google::protobuf::DescriptorPool pool_;
  google::protobuf::DynamicMessageFactory factory_{&pool_};
  const google::protobuf::Message* prototype_ = nullptr;
  bool has_proto2_ = false;
  bool has_groups_ = false;
};

} // namespace weir::cli
