// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/caf_seam.hpp>

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>

namespace weir::detail::seam {

#if CAF_MAJOR_VERSION >= 1

void close_broker_at_end(caf::actor_system& /*system*/) {}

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

} // namespace

void close_broker_at_end(caf::actor_system& system) {
  if (!system.has_middleman())
    return;
  const auto broker = system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
  broker->detach({mailbox_closer::kind, nullptr}); // That of an earlier call.
  broker->attach(std::make_unique<mailbox_closer>(caf::actor_cast<caf::scheduled_actor*>(broker)));
}

#endif

} // namespace weir::detail::seam
