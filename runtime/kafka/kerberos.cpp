// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/kerberos.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/text.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <mutex>

namespace weir::detail::kafka {

namespace {

constexpr auto* kinit_property = "sasl.kerberos.kinit.cmd";

/// `gss_krb5_ccache_name`, which in MIT's Kerberos chooses the cache for the calling thread alone.
using cache_selector = std::uint32_t (*)(std::uint32_t*, const char*, const char**);

/// Null unless Cyrus SASL's plugin uses MIT's library, and not Heimdal's.
cache_selector find_cache_selector() {
  // librdkafka loads the plugins with its first client.
  std::ignore = make_conf({{"log_level", "0"}}).and_then([](conf_ptr conf) {
    return make_client(RD_KAFKA_PRODUCER, std::move(conf));
  });
  if (dlopen("libgssapi.so.3", RTLD_LAZY | RTLD_NOLOAD))
    return nullptr;
  auto* const library = dlopen("libgssapi_krb5.so.2", RTLD_LAZY | RTLD_NOLOAD);
  return library ? reinterpret_cast<cache_selector>(dlsym(library, "gss_krb5_ccache_name")) : nullptr;
}

cache_selector thread_cache_selector() {
  static const auto selector = find_cache_selector();
  return selector;
}

bool can_run(const std::string& program) {
  if (program.find('/') != std::string::npos)
    return access(program.c_str(), X_OK) == 0;
  const auto* path = std::getenv("PATH"); // NOLINT(concurrency-mt-unsafe): Weir never changes the environment.
  std::vector<std::string> folders;
  boost::split(folders, std::string{path ? path : "/usr/local/bin:/usr/bin:/bin"}, [](char c) { return c == ':'; });
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return access(((folder.empty() ? "." : folder) + '/' + program).c_str(), X_OK) == 0;
  });
}

/// Quotes a word for the shell, and for librdkafka, which replaces `%{NAME}` in the command first.
std::string shell_word(const std::string& text) {
  return '\'' + boost::replace_all_copy(boost::replace_all_copy(text, "'", R"('\'')"), "%{", "%''{") + '\'';
}

expected<std::shared_ptr<const std::string>> claim_default_cache(const std::string& principal) {
  static auto& mutex = *new std::mutex;
  static auto& user = *new std::weak_ptr<const std::string>;
  if (principal.empty()) // The client is meant to be whoever has the cache.
    return nullptr;
  const std::scoped_lock lock{mutex};
  auto present = user.lock();
  if (!present)
    user = present = std::make_shared<const std::string>(principal);
  if (*present == principal)
    return present;
  return fail(errc::invalid_option,
              printable(fmt::format("the Kerberos principals '{}' and '{}' would share this process's ticket cache, "
                                    "and log in as each other; give each a keytab, and no {}",
                                    *present, principal, kinit_property)));
}

} // namespace

expected<std::unique_ptr<ticket_cache>> ticket_cache::make(property_map& properties) try {
  const auto value = [&](const char* name) { return properties.contains(name) ? properties.at(name) : ""; };
  if (!value("security.protocol").starts_with("SASL_") || !loading::is_among(value("sasl.mechanism"), {"", "GSSAPI"}))
    return nullptr;
  const auto keytab = value("sasl.kerberos.keytab");
  const auto principal = value("sasl.kerberos.principal");
  // To Java the property is the path of the program, and to librdkafka a whole command.
  const auto program = value(kinit_property).empty() ? "kinit" : value(kinit_property);
  const bool is_program = (program == "kinit" || program.ends_with("/kinit")) && !boost::contains(program, " ");
  const bool runs_kinit = is_program && value("sasl.kerberos.min.time.before.relogin") != "0";
  auto made = std::make_unique<ticket_cache>();
  if (runs_kinit && keytab.empty()) {
    properties[kinit_property] = shell_word(program) + " -R";
  } else if (runs_kinit) {
    if (!can_run(program))
      return fail(errc::unsupported, printable(fmt::format("a Kerberos login with a keytab needs the program {}, which "
                                                           "is missing; Debian has it in krb5-user",
                                                           program)));
    auto& command = properties[kinit_property];
    command = fmt::format("{} -k -t {}", shell_word(program), shell_word(keytab));
    if (thread_cache_selector()) {
      made->name_ = "FILE:" + made->folder_.emplace().file("tickets");
      command += fmt::format(" -c {} 2>{}", shell_word(made->name_), shell_word(made->folder_->file("complaint")));
    }
    command +=
        principal.empty() ? " kafkaclient" : " -- " + shell_word(principal); // The former is librdkafka's default.
  }
  return claim_default_cache(made->folder_ ? "" : principal).map([&](std::shared_ptr<const std::string> claim) {
    made->shared_principal_ = std::move(claim);
    return std::move(made);
  });
} catch (const std::system_error& thrown) {
  return fail(errc::client_failed, printable(std::string{"cannot keep Kerberos tickets: "} + thrown.what()));
}

void ticket_cache::install(rd_kafka_conf_t* conf) {
  constexpr auto on_thread = [](rd_kafka_t*, rd_kafka_thread_type_t, const char*, void* self) {
    std::uint32_t detail = 0;
    thread_cache_selector()(&detail, static_cast<ticket_cache*>(self)->name_.c_str(), nullptr);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  static constexpr rd_kafka_interceptor_f_on_thread_start_t* select_cache = on_thread;
  const auto on_new = [](rd_kafka_t* client, const rd_kafka_conf_t*, void* self, char*, std::size_t) {
    return rd_kafka_interceptor_add_on_thread_start(client, "weir.kerberos", select_cache, self);
  };
  if (folder_)
    rd_kafka_conf_interceptor_add_on_new(conf, "weir.kerberos", on_new, this);
}

std::string ticket_cache::kinit_complaint() const {
  if (!folder_)
    return {};
  const auto text = loading::read_regular_file(folder_->file("complaint"), loading::max_text_size).value_or("");
  return printable(loading::trimmed(text).substr(0, 500));
}

} // namespace weir::detail::kafka
