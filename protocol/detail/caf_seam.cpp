// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/caf_seam.hpp>

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <random>

namespace weir::detail::seam {

#if CAF_MAJOR_VERSION >= 1

void close_broker_at_end(caf::actor_system& /*system*/) {}

void use_random_node_id(caf::actor_system_config& /*config*/) {}

std::string openssl_option(const caf::actor_system_config& config, const std::string& name) {
  return caf::get_or(config, "caf.openssl." + name, "");
}

caf::actor protocol_broker(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>("BASP");
}

#else

namespace {

/// Runs the part of an actor's cleanup that brokers skip: it empties the mailbox, and drops what comes later.
class mailbox_closer final : public caf::attachable {
public:
  static constexpr std::size_t kind = 0x77656972; // None of CAF's own kinds of token.

  explicit mailbox_closer(caf::scheduled_actor* broker) : broker_{broker} {}

  void actor_exited(const caf::error& reason, caf::execution_unit* host) override {
    broker_->caf::scheduled_actor::cleanup(caf::error{reason}, host);
  }

  bool matches(const token& wanted) override { return wanted.subtype == kind; }

private:
  caf::scheduled_actor* broker_;
};

/// Gives the actor system a random node id. The middleman sets its own in its `init`. A module of a later kind is the
/// only code that runs between that and the first actor.
class node_id_module final : public caf::actor_system::module {
public:
  explicit node_id_module(caf::actor_system& system) : system_{&system} {}

  void init(caf::actor_system_config& /*config*/) override {
    std::random_device random;
    caf::node_id::default_data::host_id_type host{};
    std::ranges::generate(host, [&random] { return static_cast<std::uint8_t>(random()); });
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the member is not const, but has no setter.
    const_cast<caf::node_id&>(system_->node()) = caf::make_node_id(static_cast<std::uint32_t>(getpid()), host);
  }

  void start() override {}
  void stop() override {}
  [[nodiscard]] id_t id() const override { return network_manager; }
  void* subtype_ptr() override { return nullptr; }

private:
  caf::actor_system* system_;
};

} // namespace

void use_random_node_id(caf::actor_system_config& config) {
  // The factory goes first, so that a module of the application's with the same kind replaces it.
  config.module_factories.emplace(config.module_factories.begin(), [](caf::actor_system& system) {
    return std::make_unique<node_id_module>(system).release();
  });
}

std::string openssl_option(const caf::actor_system_config& config, const std::string& name) {
  return std::map<std::string, std::string>{{"certificate", config.openssl_certificate},
                                            {"key", config.openssl_key},
                                            {"passphrase", config.openssl_passphrase},
                                            {"cafile", config.openssl_cafile},
                                            {"capath", config.openssl_capath}}
      .at(name);
}

caf::actor protocol_broker(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

void close_broker_at_end(caf::actor_system& system) {
  if (!system.has_middleman())
    return;
  const auto broker = protocol_broker(system);
  broker->detach({mailbox_closer::kind, nullptr}); // Removes the closer of an earlier call.
  broker->attach(std::make_unique<mailbox_closer>(caf::actor_cast<caf::scheduled_actor*>(broker)));
}

#endif

} // namespace weir::detail::seam
