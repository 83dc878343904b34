// SPDX-License-Identifier: Apache-2.0
// Mail files that are dropped into a directory go to Kafka, the large ones by claim-check. Workers find the prices in
// them, and an actor prints those. Mail without a price is a dead letter. To parse a range again:
//
//     weir ctl PORT replay topic=TOPIC partition=0 offset=0 untilOffset=100
#include "program.hpp"

#include <regex>
#include <sstream>

namespace {

using mail = weir::record<std::string, std::string>;

/// Finds lines such as `green tea: 4.50 EUR`, and passes over the lines of attachments.
weir::verdict extract_prices(const mail& next, weir::output<std::string, std::string>& prices) {
  static const std::regex price{R"(([^:]+): *(\d+\.\d\d [A-Z]{3})\s*)"};
  std::istringstream text{next.value.value_or("")};
  bool has_sender = false;
  bool has_price = false;
  std::string line;
  while (std::getline(text, line) && !line.empty() && line != "\r")
    has_sender = has_sender || line.starts_with("From:");
  for (std::smatch found; has_sender && std::getline(text, line);) {
    if (line.size() < 200 && line.find(':') != std::string::npos && std::regex_match(line, found, price)) {
      prices.emit(next.key, found.str(1) + ": " + found.str(2));
      has_price = true;
    }
  }
  if (!has_sender)
    return weir::verdict::reject("it is no mail: its head has no From: line");
  return has_price ? weir::verdict::done() : weir::verdict::reject("the mail names no price");
}

caf::behavior print_prices() {
  return {weir::each_record<std::string, std::string>([](const mail& price) {
    if (!(std::cout << weir::printable(price.key.value_or("") + ' ' + price.value.value_or("")) << '\n' << std::flush))
      return weir::verdict::try_later("cannot write");
    return weir::verdict::done();
  })};
}

weir::expected<void> parse_mail(caf::actor_system& system, const example::program& app, const std::string& control) {
  const auto pool = weir::spawn_pool<std::string, std::string>(system, {.order = weir::pool_order::none, .workers = 4},
                                                               extract_prices);
  if (!pool)
    return weir::fail(pool.error());
  return weir::spawn_consumer<std::string, std::string>(system, app.options).and_then([&](const auto& consumer) {
    pool->deliver_to(system.spawn(print_prices));
    pool->read(consumer);
    const auto listening =
        control.empty() ? weir::expected<void>{} : weir::publish(consumer.actor(), control).map(example::say_port);
    return listening.and_then([&] { return app.wait_for(consumer); });
  });
}

} // namespace

int main(int argc, char** argv) try {
  example::program app{"Sends mail files to Kafka, and prints the prices in them."};
  std::string inbox;
  std::string claims;
  std::string control;
  app.add_kafka_flags(app.flags);
  app.flags.get_option("-t")->required();
  app.flags.add_option("--inbox", inbox, "The directory into which mail is dropped.")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.flags.add_option("--claims", claims, "The directory for large mail.")->required()->check(CLI::ExistingDirectory);
  app.flags.add_option("--dead-letters", app.options.dead_letter_topic, "The topic for mail that cannot be parsed.")
      ->required();
  app.flags.add_option("--control-listen", control, "The port for weir ctl.");

  return app.run(argc, argv, [&](caf::actor_system& system) {
    app.options.interceptors = {weir::check_out(claims)};
    const weir::producer_options output{.brokers = app.options.brokers,
                                        .topic = app.options.topics.front(),
                                        .properties = app.options.properties,
                                        .interceptors = {weir::check_in(claims)}};
    return weir::spawn_producer(system, output).and_then([&](const weir::producer& producer) {
      if (app.options.until_end)
        return weir::send_directory(producer, {.directory = inbox, .until_end = true}).and_then([&] {
          return parse_mail(system, app, control);
        });
      const std::jthread watch{[&](const std::stop_token& stop) {
        if (const auto sent = weir::send_directory(producer, {.directory = inbox}, stop); !sent)
          spdlog::error(weir::printable(sent.error().message));
      }};
      return parse_mail(system, app, control);
    });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
