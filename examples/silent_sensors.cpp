// SPDX-License-Identifier: Apache-2.0
// Reports each sensor that has sent nothing for a minute. Usage: silent_sensors BROKERS INPUT_TOPIC OUTPUT_TOPIC
// STORE_FILE
#include <weir/weir.hpp>

#include <iostream>

namespace {

using namespace std::chrono_literals;
using alerts = weir::timed_output<std::string, std::string>;

void note_reading(const weir::record<std::string, double>& next, weir::timestamp& deadline, alerts& out) {
  out.cancel_timer(deadline);
  deadline = std::max(deadline, next.timestamp.value_or(out.watermark()) + 1min);
  out.set_timer(deadline);
}

void report_silence(const weir::timer<std::string>& due, weir::timestamp& /*deadline*/, alerts& out) {
  out.emit(due.key, "silent for a minute");
  out.forget_state();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: silent_sensors BROKERS INPUT_TOPIC OUTPUT_TOPIC STORE_FILE\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};

  const weir::region region{{.store = std::string{argv[4]}}};
  region.stream_of<std::string, double>(argv[2])
      .per_key<weir::timestamp>({"sensors"}, note_reading, report_silence)
      .to_topic(argv[3]);

  const weir::consumer_options options{.brokers = argv[1], .group_id = "sensors", .until_end = true};
  const auto outcome =
      weir::spawn_region(system, options, region).and_then([](const auto& running) { return running.wait(); });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
