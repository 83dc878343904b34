// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/scratch_folder.hpp>
#include <weir/runtime/kafka/handles.hpp>

#include <optional>

namespace weir::detail::kafka {

/// The ticket cache of a client that logs in with Kerberos. It must outlive that client.
///
/// librdkafka puts every ticket into the user's default cache, and logs in as whoever is there at the time. So a client
/// with a keytab gets a cache of its own, and those that must share the default one must name the same principal.
class ticket_cache {
public:
  /// Changes the `kinit` command in `properties`. Gives null if they ask for no Kerberos.
  static expected<std::unique_ptr<ticket_cache>> make(property_map& properties);

  /// Makes the client's threads use this cache.
  void install(rd_kafka_conf_t* conf);

  /// What the last `kinit` has complained of, or an empty string.
  [[nodiscard]] std::string kinit_complaint() const;

private:
  std::optional<scratch_folder> folder_; ///< Absent for the default cache.
  std::string name_;
  std::shared_ptr<const std::string> shared_principal_;
};

} // namespace weir::detail::kafka
