// SPDX-License-Identifier: Apache-2.0
#pragma once

/// What the larger examples share: flags, signals and the exit status.
#include <weir/config/values.hpp>
#include <weir/weir.hpp>

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <iostream>
#include <thread>

namespace example {

class program {
public:
  explicit program(const std::string& about) : flags{about} {
    sigemptyset(&stopping_);
    sigaddset(&stopping_, SIGINT);
    sigaddset(&stopping_, SIGTERM);
    if (struct sigaction inherited{}; sigaction(SIGHUP, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
      sigaddset(&stopping_, SIGHUP);                 // Under nohup, it stays ignored.
    pthread_sigmask(SIG_BLOCK, &stopping_, nullptr); // Every later thread inherits this.
    spdlog::set_default_logger(spdlog::stderr_color_mt("weir"));
    weir::use_work_sharing(config);
    weir::register_types(config);
  }

  void add_kafka_flags(CLI::App& to) {
    to.add_option("-b,--brokers", options.brokers, "Bootstrap brokers.");
    to.add_option("-t,--topic", options.topics, "The topic to read, from its beginning.");
    to.add_option("-G,--group", options.group_id, "The consumer group.");
    to.add_flag("-e,--until-end", options.until_end, "Stop at the end offsets found at the start.");
    to.add_option_function<std::vector<std::string>>(
        "-X,--property",
        [this](const std::vector<std::string>& pairs) {
          for (const auto& pair : pairs) {
            if (pair.find('=') == std::string::npos)
              throw CLI::ValidationError{"-X takes NAME=VALUE"};
            options.properties[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
          }
        },
        "A Kafka property, as NAME=VALUE.");
  }

  void add_tls_flags(CLI::App& to) {
    to.add_option("--cert", tls_.certificate, "For mutual TLS between nodes: this one's PEM certificate.");
    to.add_option("--key", tls_.key, "Its PEM key.");
    to.add_option("--ca", tls_.ca, "The CA that signs the other nodes' certificates.");
  }

  static void add_duration(CLI::App& to, const std::string& flag, std::chrono::milliseconds& value,
                           const std::string& help) {
    add_parsed(to, flag, value, weir::parse_duration, help);
  }

  static void add_size(CLI::App& to, const std::string& flag, std::uint64_t& value, const std::string& help) {
    add_parsed(to, flag, value, weir::parse_size, help);
  }

  /// Parses the flags, and gives `work` an actor system. Returns the exit status.
  int run(int argc, char** argv, const std::function<weir::expected<void>(caf::actor_system&)>& work) try {
    flags.parse(argc, argv);
    const bool has_tls = !(tls_.certificate + tls_.key + tls_.ca).empty();
    const auto outcome = weir::use_network(config, has_tls ? std::optional{tls_} : std::nullopt).and_then([&] {
      caf::actor_system system{config};
      return work(system);
    });
    if (outcome)
      return 0;
    std::cerr << weir::printable(outcome.error().message) << '\n';
    return outcome.error().code == weir::errc::invalid_option ? 2 : 1;
  } catch (const CLI::ParseError& problem) {
    return flags.exit(problem) == 0 ? 0 : 2;
  }

  /// Waits for a consumer or a node, which SIGINT, SIGTERM and SIGHUP stop cleanly.
  weir::expected<void> wait_for(const auto& running) const {
    const std::jthread watch{[&](const std::stop_token& done) {
      for (const timespec interval{0, 50'000'000}; !done.stop_requested();)
        if (sigtimedwait(&stopping_, nullptr, &interval) > 0)
          running.request_stop();
    }};
    return running.wait();
  }

  CLI::App flags;
  weir::consumer_options options{.start_position = weir::start_position::beginning};
  caf::actor_system_config config;

private:
  template <class T>
  static void add_parsed(CLI::App& to, const std::string& flag, T& value, weir::expected<T> (*parse)(std::string_view),
                         const std::string& help) {
    to.add_option_function<std::string>(
        flag,
        [&value, flag, parse](const std::string& text) {
          const auto parsed = parse(text);
          if (!parsed)
            throw CLI::ValidationError{flag, parsed.error().message};
          value = *parsed;
        },
        help);
  }

  sigset_t stopping_{};
  weir::tls_files tls_;
};

inline void say_port(std::uint16_t port) {
  spdlog::info("listening on port {}", port);
}

} // namespace example
