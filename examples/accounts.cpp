// SPDX-License-Identifier: Apache-2.0
// Keeps an account for each key of a topic of int64 deposits, and writes each new balance to another topic.
// Usage: accounts BROKERS INPUT_TOPIC OUTPUT_TOPIC STORE_FILE
#include <weir/protocol/state_bytes.hpp>
#include <weir/weir.hpp>

#include <iostream>

namespace {

using deposit = weir::record<std::string, std::int64_t>;

struct account {
  std::int64_t cents = 0;
  std::int64_t deposits = 0;
};

template <class Inspector>
auto inspect(Inspector& f, account& x) {
  return f.object(x).fields(f.field("cents", x.cents), f.field("deposits", x.deposits));
}

/// Version 1 of the state was the balance alone.
weir::expected<account> migrate_account(std::uint32_t /*version*/, std::string_view bytes) {
  return weir::from_bytes<std::int64_t>(bytes).map([](std::int64_t cents) { return account{.cents = cents}; });
}

weir::verdict check_deposit(const deposit& next, weir::output<std::string, std::int64_t>& out) {
  if (!next.key || !next.value || *next.value < 0 || *next.value > 1'000'000)
    return weir::verdict::reject("a deposit needs a key, and an amount in range");
  out.emit(next.key, next.value);
  return weir::verdict::done();
}

void book_deposit(const deposit& next, account& state, weir::output<std::string, std::string>& out) {
  state.cents += next.value.value_or(0);
  ++state.deposits;
  out.emit(next.key, std::to_string(state.cents) + " cents after deposit " + std::to_string(state.deposits));
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: accounts BROKERS INPUT_TOPIC OUTPUT_TOPIC STORE_FILE\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};

  const weir::region region{{.store = std::string{argv[4]}}};
  region.input<std::string, std::int64_t>()
      .transform({"check"}, check_deposit)
      .per_key<account, std::string, std::string>({.name = "accounts", .version = 2, .migrate = migrate_account},
                                                  book_deposit)
      .to_topic(argv[3]);

  const weir::consumer_options options{
      .brokers = argv[1], .topics = {argv[2]}, .group_id = "accounts", .until_end = true};
  const auto outcome =
      weir::spawn_region(system, options, region).and_then([](const auto& running) { return running.wait(); });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
