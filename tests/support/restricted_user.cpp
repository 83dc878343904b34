// SPDX-License-Identifier: Apache-2.0
// The admin API of librdkafka 2.0.2 refuses ACLs for transactional ids, so this file sends the requests itself.
#include "restricted_user.hpp"

#include "broker.hpp"
#include "wait.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <iostream>

namespace weir::test {

namespace {

enum class acl_api : std::uint8_t { describe = 29, create = 30, remove = 31 };

std::string kafka_integer(std::size_t value, std::size_t size) {
  std::string bytes(size, '\0');
  for (; size > 0; value >>= 8U)
    bytes[--size] = static_cast<char>(value & 0xffU);
  return bytes;
}

std::string kafka_string(const std::string& text) {
  return kafka_integer(text.size(), 2) + text;
}

/// Version 1 of all three requests has the same fields for an ACL, or for the filter that matches only that ACL.
std::string acl_request(acl_api api, const std::string& user, const right& allowed) {
  constexpr char literal = 3;
  constexpr char prefixed = 4;
  constexpr char allow = 3;
  const bool is_prefix = allowed.name.size() > 1 && allowed.name.ends_with('*');
  const auto header = kafka_integer(static_cast<std::size_t>(api), 2) + kafka_integer(1, 2) + kafka_integer(0, 4) +
                      kafka_string("tests");
  const auto acl = static_cast<char>(allowed.resource) +
                   kafka_string(allowed.name.substr(0, allowed.name.size() - (is_prefix ? 1 : 0))) +
                   (is_prefix ? prefixed : literal) + kafka_string("User:" + user) + kafka_string("*") +
                   static_cast<char>(allowed.operation) + allow;
  const auto request = header + (api == acl_api::describe ? "" : kafka_integer(1, 4)) + acl;
  return kafka_integer(request.size(), 4) + request;
}

/// Asks on the plaintext listener, whose clients are super users, and returns the reply.
std::string ask_about_acl(acl_api api, const std::string& user, const right& allowed) {
  const auto address = address_in("-secure");
  const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1)));
  const sockaddr_in remote{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const timeval patience{60, 0};
  const auto request = acl_request(api, user, allowed);
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::uint32_t size = 0;
  bool is_answered = connection >= 0 &&
                     setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                     ::connect(connection, reinterpret_cast<const sockaddr*>(&remote), sizeof remote) == 0 &&
                     ::send(connection, request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request) &&
                     recv(connection, &size, sizeof size, MSG_WAITALL) == sizeof size;
  std::string reply(ntohl(size), '\0');
  is_answered = is_answered && recv(connection, reply.data(), reply.size(), MSG_WAITALL) == std::ssize(reply);
  close(connection);
  if (!is_answered)
    throw std::runtime_error{"Kafka does not answer about the ACL " + to_string(allowed)};
  return reply;
}

} // namespace

right may::read_topic(std::string name) {
  return {right::operation_kind::read, right::resource_kind::topic, std::move(name)};
}

right may::write_topic(std::string name) {
  return {right::operation_kind::write, right::resource_kind::topic, std::move(name)};
}

right may::describe_topic(std::string name) {
  return {right::operation_kind::describe, right::resource_kind::topic, std::move(name)};
}

right may::describe_topic_configs(std::string name) {
  return {right::operation_kind::describe_configs, right::resource_kind::topic, std::move(name)};
}

right may::create_topic(std::string name) {
  return {right::operation_kind::create, right::resource_kind::topic, std::move(name)};
}

right may::read_group(std::string name) {
  return {right::operation_kind::read, right::resource_kind::group, std::move(name)};
}

right may::describe_group(std::string name) {
  return {right::operation_kind::describe, right::resource_kind::group, std::move(name)};
}

right may::delete_group(std::string name) {
  return {right::operation_kind::remove, right::resource_kind::group, std::move(name)};
}

right may::write_transactional_id(std::string name) {
  return {right::operation_kind::write, right::resource_kind::transactional_id, std::move(name)};
}

std::string to_string(const right& allowed) {
  using enum right::operation_kind;
  using enum right::resource_kind;
  const std::map<right::operation_kind, std::string> operations{
      {read, "Read"},     {write, "Write"},       {create, "Create"},
      {remove, "Delete"}, {describe, "Describe"}, {describe_configs, "DescribeConfigs"}};
  const std::map<right::resource_kind, std::string> resources{
      {topic, "topic"}, {group, "group"}, {transactional_id, "transactional id"}};
  return operations.at(allowed.operation) + " on the " + resources.at(allowed.resource) + ' ' + allowed.name;
}

restricted_user::~restricted_user() {
  try {
    for (const auto& allowed : granted_)
      ask_about_acl(acl_api::remove, name_, allowed);
  } catch (const std::exception& problem) {
    std::cerr << "A user keeps its rights: " << problem.what() << '\n';
  }
}

void restricted_user::grant(const std::vector<right>& rights) {
  for (const auto& allowed : rights) {
    ask_about_acl(acl_api::create, name_, granted_.emplace_back(allowed));
    AWAIT(has(allowed));
  }
}

void restricted_user::revoke(const std::vector<right>& rights) {
  for (const auto& allowed : rights) {
    ask_about_acl(acl_api::remove, name_, allowed);
    std::erase(granted_, allowed);
    AWAIT(!has(allowed));
  }
}

/// The controller changes ACLs, but the broker describes them, from the same table by which it authorizes.
bool restricted_user::has(const right& allowed) const {
  return ask_about_acl(acl_api::describe, name_, allowed).find("User:" + name_) != std::string::npos;
}

property_map restricted_user::properties() const {
  return {{"bootstrap.servers", address_in("-secure", "broker-1/sasl")},
          {"security.protocol", "SASL_SSL"},
          {"ssl.ca.location", kafka_dir("-secure") + "/certs/ca.pem"},
          {"sasl.mechanism", "PLAIN"},
          {"sasl.username", name_},
          {"sasl.password", name_ + "-secret"}};
}

std::vector<std::string> restricted_user::flags() const {
  std::vector<std::string> words;
  for (const auto& [name, value] : properties())
    words.insert(words.end(), {"-X", std::string{name}.append("=").append(value)});
  return words;
}

} // namespace weir::test
