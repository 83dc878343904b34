// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/option_binding.hpp>
#include <weir/config/detail/properties/load.hpp>

namespace weir::detail {

/// Declares the options that say how to reach Kafka. `consumer_options` and `producer_options` both have them, but
/// cannot share a base class, which designated initialisers would not reach. Where the two clients use an option
/// differently, each gives its own help.
template <class Options>
struct connection_options {
  using entry = basic_option<Options>;
  using binder = bind::binder<Options>;

  static entry brokers() {
    return {"brokers", "-b,--brokers", "Bootstrap brokers, separated by commas.",
            binder::text(&Options::brokers, "HOST:PORT"), true};
  }

  static entry broker_timeout(std::string_view help) {
    return {"broker_timeout", "--broker-timeout", help,
            binder::duration(&Options::broker_timeout, std::chrono::milliseconds{100}), true};
  }

  static entry properties(std::string_view help) {
    return {"properties", "-X,--property", help, binder::properties(&Options::properties), true};
  }

  static entry properties_file() {
    return {"properties_file", "-F,--properties-file", "A Java properties file with more of them.",
            binder::text(&Options::properties_file, "a path"), true};
  }

  static entry config_section() {
    return {"config_section", "", "A section of the actor system's configuration with more of them.",
            binder::text(&Options::config_section, "a name"), true};
  }

  static entry secrets_dir() {
    return {"secrets_dir", "--secrets-dir", "A directory with more of them, each in a file of its name.",
            binder::text(&Options::secrets_dir, "a path"), true};
  }

  static entry application_dir() {
    return {"application_dir", "--application-dir",
            "What {applicationDir} stands for in a property; the working directory if absent.",
            binder::text(&Options::application_dir, "a path"), true};
  }
};

/// Gives the options of a producer that connects as `consumer` does. Its other options are at their defaults.
inline producer_options same_connection(const consumer_options& consumer) {
  return {.brokers = consumer.brokers,
          .broker_timeout = consumer.broker_timeout,
          .properties = consumer.properties,
          .properties_file = consumer.properties_file,
          .config_section = consumer.config_section,
          .secrets_dir = consumer.secrets_dir,
          .application_dir = consumer.application_dir};
}

/// Gives the sources of properties that a client's options name. `section` is the content of their `config_section`.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it overlooks the move in a dependent initialiser.
property_sources sources_of(const auto& options, sourced_map section = {}) {
  return {.properties = options.properties,
          .file = options.properties_file,
          .section = std::move(section),
          .secrets_dir = options.secrets_dir,
          .application_dir = options.application_dir};
}

} // namespace weir::detail
