// SPDX-License-Identifier: Apache-2.0
#include "flags.hpp"

namespace weir::cli {

void add_tls_flags(CLI::App& app, std::optional<tls_files>& tls) {
  for (const auto& [flag, file, help] :
       {std::tuple{"--control-cert", &tls_files::certificate,
                   "For mutual TLS: this side's PEM certificate, and its chain."},
        {"--control-key", &tls_files::key,
         "Its PEM key. If that is encrypted, WEIR_CONTROL_KEY_PASSWORD has the password."},
        {"--control-ca", &tls_files::ca, "The CA that signs the other side's certificate."}})
    app.add_option_function<std::string>(
           flag,
           [&tls, which = file](const std::string& path) {
             const auto* password =
                 std::getenv("WEIR_CONTROL_KEY_PASSWORD"); // NOLINT(concurrency-mt-unsafe): no thread runs yet.
             tls = tls.value_or(tls_files{{}, {}, {}, password ? password : ""});
             (*tls).*which = path;
           },
           help)
        ->type_name("<a path>");
}

void add_flags(CLI::App& app, top_command& top) {
  app.add_option("address", top.address, "Where the consumer listens for commands.")
      ->type_name("<[HOST:]PORT>")
      ->required();
  add_duration(app, "--interval", "The time between two views; 1s if absent.",
               [&top](std::chrono::milliseconds time) { top.interval = time; });
  add_tls_flags(app, top.tls);
  app.footer("q ends it. If standard output is no terminal, it prints one view.");
}

void add_flags(CLI::App& app, ctl_command& ctl) {
  app.add_option("address", ctl.address, "Where weir consume --control-listen listens.")
      ->type_name("<[HOST:]PORT>")
      ->required();
  add_repeatable(
      app, "command",
      "A JSON document, or an action and FIELD=VALUE words. If absent, each line of standard input is a document.",
      [&ctl](const std::string& word) { ctl.words.push_back(word); })
      ->expected(0, CLI::detail::expected_max_vector_size)
      ->allow_extra_args();
  add_duration(app, "--timeout", "The longest wait for a reply; 2m if absent.",
               [&ctl](std::chrono::milliseconds time) { ctl.timeout = time; });
  add_tls_flags(app, ctl.tls);
  app.footer(
      "Actions: add, remove, pause, resume, seek, replay, rate-limit, set-weights, skip, commit, status, brokers, "
      "update-brokers, "
      "update-credentials, checkpoint, reset, reset-to-initial-state, get, scan, stop.");
}

} // namespace weir::cli
