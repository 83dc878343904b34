// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/schema_cache.hpp>

namespace weir::detail::registry {

/// The schema that a producer writes a type with.
struct write_target {
  shared_schema schema;
  conversion how;
};

/// The registry as codecs use it. No call waits for the network, unless the context says that it may block. While an
/// answer is missing, each fails with `errc::try_later`, whose message is empty during an ordinary lookup.
class client {
public:
  explicit client(options settings);

  /// Gives the client of a consumer, a producer or a node, and makes it at the first call.
  static expected<client*> of(codec_setup* setup);

  /// Fails with `errc::malformed_record` for an id that the properties give up on.
  expected<shared_schema> find_writers(const schema_id& id, const codec_context& context);

  /// Fails with `errc::schema_mismatch` if the registry refuses the type's schema, or has none that fits.
  expected<write_target> find_target(const record_type& type, const codec_context& context);

  [[nodiscard]] const std::shared_ptr<const options>& settings() const { return options_; }

private:
  lookup_state look_up_id(const schema_id& id, const std::string& subject, bool may_block);
  [[nodiscard]] tl::unexpected<error> wait_for(const std::string& what, const lookup_state& state) const;

  std::shared_ptr<const options> options_;
  schema_cache cache_;
};

/// Gives the subject under which a record with this name is written to the context's topic.
expected<std::string> subject_for(const options& settings, const std::string& record_name,
                                  const codec_context& context);

/// Appends the id and the path to `out`, or to `id_header` if the properties want them in a header.
void write_frame(const options& settings, bool is_key, const known_schema& target, const message_path& path,
                 std::string& out, std::string& id_header);

/// Refuses a schema whose records Weir would write differently from Confluent's serializers.
expected<void> check_writable(const known_schema& target);

} // namespace weir::detail::registry
