// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::test {

/// One ACL that allows something. Kafka lets whoever may read or write a resource describe it too.
struct right {
  // The numbers are those of Kafka's protocol.
  enum class operation_kind : std::uint8_t {
    read = 3,
    write = 4,
    create = 5,
    remove = 6,
    describe = 8,
    describe_configs = 10
  };
  enum class resource_kind : std::uint8_t { topic = 2, group = 3, transactional_id = 5 };

  operation_kind operation;
  resource_kind resource;
  std::string name; ///< With a `*` at its end, it is a prefix.

  friend bool operator==(const right&, const right&) = default;
};

namespace may {

right read_topic(std::string name);
right write_topic(std::string name);
right describe_topic(std::string name);
right describe_topic_configs(std::string name);
right create_topic(std::string name);
right read_group(std::string name);
right describe_group(std::string name);
right delete_group(std::string name);
right write_transactional_id(std::string name);

} // namespace may

/// Describes the right, such as `Read on the topic orders`.
std::string to_string(const right& allowed);

/// A user of the secure Kafka who has only the rights that a test grants, until this is destroyed. A failure throws.
class restricted_user {
public:
  /// The users are carol, dave, erin and frank. Tests may share one, since their topics and groups differ, unless it
  /// matters that the user may write to no topic at all. Only such tests use frank.
  explicit restricted_user(std::string name = "carol") : name_{std::move(name)} {}
  restricted_user(const restricted_user&) = delete;
  restricted_user& operator=(const restricted_user&) = delete;
  ~restricted_user();

  /// Both return once the broker acts on the change.
  void grant(const std::vector<right>& rights);
  void revoke(const std::vector<right>& rights);

  /// All that a client needs to log in as this user, `bootstrap.servers` included.
  [[nodiscard]] property_map properties() const;

  /// Gives the user's login as `-X` flags of the command.
  [[nodiscard]] std::vector<std::string> flags() const;

private:
  [[nodiscard]] bool has(const right& allowed) const;

  std::string name_;
  std::vector<right> granted_;
};

} // namespace weir::test
