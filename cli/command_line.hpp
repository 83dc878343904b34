// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "admin/arguments.hpp"
#include "listing.hpp"
#include "record_format.hpp"
#include "schema_choice.hpp"

#include <weir/actors/checkpoints.hpp>
#include <weir/actors/directory_feed.hpp>
#include <weir/actors/key_partitions.hpp>
#include <weir/actors/network.hpp>
#include <weir/config/consumer_options.hpp>
#include <weir/config/record_filter.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/runtime/redrive/redrive_request.hpp>

#include <set>
#include <variant>

namespace weir::cli {

/// What `weir consume` prints for each record.
enum class output_format : std::uint8_t { json, value, none, string };

/// The arguments of `weir consume`.
struct consume_command {
  consumer_options options;
  std::string key_type; ///< If empty, the properties say, or else it is `string`.
  std::string value_type;
  output_format format = output_format::json;
  json_writer::renames renames;
  std::optional<std::int64_t> count;
  bool control_stdin = false;
  std::optional<std::string> control_listen;
  std::optional<tls_files> control_tls;
  std::optional<std::string> metrics_listen;
  std::optional<std::chrono::milliseconds> stuck_after;
  bool no_group = false;
  std::vector<std::string> control_allow;
  record_format format_string;
  record_filter filter;                      ///< Its keys are as they are printed, and not yet encoded.
  std::string expression;                    ///< That of `--grep`.
  std::vector<key_partitioner> partitioners; ///< If there are none, a key is searched in all partitions.
};

/// What a line of `weir produce` holds. `unstated` is like `value`, but refuses the JSON output of `weir consume`.
enum class input_format : std::uint8_t { unstated, value, json };

/// Whether `weir produce` sends a JSON line to the partition that the line names.
enum class named_partition : std::uint8_t { kept_without_key, kept, ignored };

/// The arguments of `weir produce`.
struct produce_command {
  producer_options options;
  std::int32_t partition = any_partition;
  std::optional<std::string> key_delimiter;
  input_format format = input_format::unstated;
  cli::named_partition named_partition = named_partition::kept_without_key;
  std::string key_type; ///< If empty, the properties say, or else it is `string`.
  std::string value_type;
  schema_choice key_schema;
  schema_choice value_schema;
  directory_options files; ///< Without a directory, standard input has the records.
};

/// The arguments of `weir redrive`.
struct redrive_command {
  consumer_options options;
  detail::redrive_request request;
  bool renews_timestamps = false;
  bool is_dry_run = false;
  listing_format format = listing_format::table;
};

/// The arguments of `weir dead-letters`.
struct dead_letters_command {
  consumer_options options;
  detail::letter_choice choice;
  bool no_group = false;
  listing_format format = listing_format::table;
};

enum class checkpoints_action : std::uint8_t {
  list,
  show,
  rewind,
  accept,
  rename_stage,
  remove_stage,
  backup,
  restore
};

/// The arguments of `weir checkpoints` and its actions.
struct checkpoints_command {
  checkpoints_action action = checkpoints_action::list;
  std::string store;
  std::string region;
  rewind_request wanted;
  std::string topic;
  std::int32_t partition_count = 0;
  std::string key_type;
  std::string stage;
  std::string new_name;
  std::string backup; ///< The store that is backed up to, or restored from.
  bool replaces = false;
};

/// The arguments of `weir ctl`.
struct ctl_command {
  std::string address;
  std::vector<std::string> words; ///< If there are none, standard input has the commands.
  std::optional<tls_files> tls;
  std::chrono::milliseconds timeout = std::chrono::minutes{2};
};

/// The arguments of `weir top`.
struct top_command {
  std::string address;
  std::optional<tls_files> tls;
  std::chrono::milliseconds interval = std::chrono::seconds{1};
};

/// The arguments of `weir check`.
struct check_command {
  consumer_options options;
  bool offline = false;
};

/// The arguments of `weir brokers`.
struct brokers_command {
  consumer_options options;
};

/// The arguments of `weir demo`.
struct demo_command {
  std::string brokers;
};

/// Text for standard output, such as the help.
struct print_command {
  std::string text;
};

using any_command = std::variant<consume_command, produce_command, redrive_command, dead_letters_command,
                                 checkpoints_command, ctl_command, top_command, check_command, brokers_command,
                                 demo_command, print_command, groups_command, topics_command>;

/// Returns the command that the arguments ask for. Wrong usage is `errc::invalid_option`.
expected<any_command> parse_command_line(int argc, const char* const* argv);

} // namespace weir::cli
