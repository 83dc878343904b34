// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/stores.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/forms.hpp>
#include <weir/config/detail/properties/java_names.hpp>
#include <weir/config/detail/properties/jks.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/pkcs12.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace weir::detail::loading {

namespace {

/// The properties of one Java store. `prefix` is `ssl.keystore` or `ssl.truststore`.
struct java_store {
  java_store(draft& from, const std::string& name)
      : prefix{name}, location{from.take(name + ".location").value_or(setting{})}, type{from.take(name + ".type")},
        password{from.take(name + ".password").value_or(setting{})} {}

  std::string prefix;
  setting location;
  std::optional<setting> type;
  setting password;
};

/// Returns the best rank at which `ssl.ca`, `ssl.certificate` or `ssl.key` is set, whether as a file or inline.
int best_rank(const draft& target, const std::string& part) {
  int rank = std::numeric_limits<int>::max();
  for (const auto* form : {".location", ".pem"})
    if (const auto* given = target.find(part + form))
      rank = std::min(rank, given->rank);
  return rank;
}

void drop_weaker_form(draft& target, const std::string& part) {
  for (const auto* form : {".location", ".pem"})
    if (const auto* given = target.find(part + form); !given || given->rank > best_rank(target, part))
      target.settings.erase(part + form);
}

expected<void> offer_part(draft& target, const std::string& part, const std::string& form, setting candidate) {
  const auto* rival = target.find(part + (form == ".pem" ? ".location" : ".pem"));
  if (rival && rival->rank == candidate.rank)
    return conflict(*rival, candidate, part + ".*");
  if (!target.has(part + form))
    target.settings.erase(part + form);
  return target.offer(part + form, std::move(candidate));
}

tl::unexpected<error> refuse_jceks(const java_store& store) {
  const auto& path = store.location.value;
  return refuse(store.location,
                fmt::format("is JCEKS, which Weir cannot read; convert it with keytool -importkeystore "
                            "-srckeystore {} -srcstoretype JCEKS -destkeystore {}.p12 -deststoretype PKCS12",
                            is_harmless(path) ? shown_value(path) : "FILE", store.prefix.substr(4)));
}

tl::unexpected<error> refuse_store(const java_store& store, const error& why) {
  auto text = fmt::format("{} cannot be opened: {}", shown_value(store.location.value), why.message);
  if (boost::contains(why.message, "password"))
    text += fmt::format("; see {}.password ({})", store.prefix,
                        store.password.value.empty() ? "not set" : printable(store.password.origin));
  return refuse(store.location, text);
}

/// Returns the bytes of a PKCS12 or JKS store, and none for a PEM one. As in Java, the content counts for more than the
/// type.
expected<std::string> read_store(const java_store& store) {
  if (store.type && !is_among(store.type->value, {"PEM", "PKCS12", "JKS", "JCEKS"}))
    return refuse(*store.type, fmt::format("is {}, but it must be PEM, PKCS12 or JKS", shown_value(store.type->value)));
  auto bytes = read_regular_file(store.location.value, max_store_size);
  if (bytes && (is_jks(*bytes) || is_pkcs12(*bytes)))
    return bytes;
  if (bytes && bytes->starts_with("\xce\xce\xce\xce"))
    return refuse_jceks(store);
  if (bytes && boost::contains(*bytes, "-----BEGIN "))
    return "";
  return refuse_store(store,
                      bytes ? error{errc::invalid_option, "it is neither PEM nor PKCS12 nor JKS"} : bytes.error());
}

expected<void> translate_trust_store(draft& target) {
  const java_store store{target, "ssl.truststore"};
  if (store.location.value.empty() || best_rank(target, "ssl.ca") < store.location.rank)
    return {};
  const auto bytes = read_store(store);
  if (!bytes)
    return fail(bytes.error());
  if (bytes->empty())
    return offer_part(target, "ssl.ca", ".location", store.location);
  const auto pem = (is_jks(*bytes) ? open_jks_trust_store : open_trust_store)(*bytes, store.password.value);
  if (!pem)
    return refuse_store(store, pem.error());
  return offer_part(target, "ssl.ca", ".pem", store.location.with(*pem));
}

expected<void> translate_key_store(draft& target) {
  const java_store store{target, "ssl.keystore"};
  const auto& location = store.location;
  if (location.value.empty() ||
      std::max(best_rank(target, "ssl.key"), best_rank(target, "ssl.certificate")) < location.rank)
    return {};
  const auto bytes = read_store(store);
  if (!bytes)
    return fail(bytes.error());
  const auto offer_both = [&](const std::string& form, const pem_identity& values) {
    return offer_part(target, "ssl.key", form, location.with(values.key)).and_then([&] {
      return offer_part(target, "ssl.certificate", form, location.with(values.chain));
    });
  };
  if (bytes->empty())
    return offer_both(".location", {location.value, location.value});
  const auto identity = (is_jks(*bytes) ? open_jks_key_store : open_key_store)(*bytes, store.password.value,
                                                                               target.value_of("ssl.key.password"));
  if (!identity)
    return refuse_store(store, identity.error());
  if (best_rank(target, "ssl.key") >= location.rank)
    target.settings.erase("ssl.key.password");
  return offer_both(".pem", *identity);
}

expected<void> check_locations(const draft& target) {
  for (const auto* name :
       {"https.ca.location", "ssl.ca.location", "ssl.certificate.location", "ssl.crl.location", "ssl.key.location"}) {
    const auto* location = target.find(name);
    if (std::error_code ignored;
        location != nullptr && location->value != "probe" && !std::filesystem::exists(location->value, ignored))
      return refuse(*location,
                    fmt::format("{} cannot be opened: no such file is in reach", shown_value(location->value)));
  }
  return {};
}

} // namespace

expected<void> translate_stores(draft& target) {
  return translate_trust_store(target).and_then([&] { return translate_key_store(target); }).and_then([&] {
    for (const auto* part : {"ssl.ca", "ssl.certificate", "ssl.key"})
      drop_weaker_form(target, part);
    return check_locations(target);
  });
}

expected<draft> open_stores(const sourced_map& properties, const std::string& prefix) {
  draft target;
  for (const auto& [written, given] : properties) {
    if (!written.starts_with(prefix + "ssl."))
      continue;
    auto name = written.substr(prefix.size());
    if (const auto* other = std::ranges::find(aliases, name, &alias::name); other != aliases.end())
      name = other->canonical;
    const setting next{given.value, given.origin, shown_name(written)};
    auto form = to_librdkafka_form(name, given.value);
    if (!form)
      return refuse(next, form.error().message);
    if (const auto offered = target.offer(name, next.with(std::move(*form))); !offered)
      return fail(offered.error());
  }
  return translate_stores(target).map([&] { return std::move(target); });
}

} // namespace weir::detail::loading
