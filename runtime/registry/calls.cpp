// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/calls.hpp>

#include <weir/runtime/http/url.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::registry {

namespace {

using nlohmann::json;

constexpr std::array type_names{"AVRO", "PROTOBUF", "JSON"};
constexpr std::size_t max_references = 1000;
constexpr std::size_t max_reference_depth = 50;
constexpr std::size_t max_schema_bytes = std::size_t{16} << 20U;

tl::unexpected<call_error> unusable(const std::string& why) {
  return tl::unexpected{call_error{call_error::kind::outage, "the registry's answer cannot be used: " + why}};
}

std::optional<std::int32_t> number_in(const json& object, const char* name) {
  const auto& found = member_of(object, name);
  if (!found.is_number_unsigned() || found.get<std::uint64_t>() > INT32_MAX)
    return std::nullopt;
  return found.get<std::int32_t>();
}

std::string text_in(const json& object, const char* name) {
  const auto& found = member_of(object, name);
  return found.is_string() ? found.get<std::string>() : "";
}

/// Gives `:.eu:` for `:.eu:orders-value`, and an empty text for a subject without a context.
std::string context_of(const std::string& subject) {
  return subject.starts_with(":.") ? subject.substr(0, subject.find(':', 1) + 1) : "";
}

std::string subject_path(const std::string& subject) {
  return "/subjects/" + http::percent_encoded(subject);
}

registration read_registration(const json& answer) {
  registration about{.guid = schema_id::of_guid(text_in(answer, "guid"))};
  if (const auto number = number_in(answer, "id"))
    about.number = schema_id::of_number(*number);
  const auto& rules = member_of(answer, "ruleSet");
  about.has_rules = !member_of(rules, "domainRules").empty() || !member_of(rules, "encodingRules").empty();
  return about;
}

/// Loads the references of one schema, depth first and each once.
class schema_loader {
public:
  explicit schema_loader(connection& via) : via_{&via} {}

  or_call_error<shared_schema> load(const json& answer, const std::string& subject, registration about) {
    return read(answer, context_of(subject), 0).map([&](schema content) {
      about.bytes = bytes_;
      return std::make_shared<const known_schema>(std::move(content), std::move(about));
    });
  }

private:
  // NOLINTBEGIN(misc-no-recursion): the depth is limited.
  or_call_error<schema> read(const json& answer, std::string context, std::size_t depth) {
    const auto type = text_in(answer, "schemaType");
    const auto format =
        static_cast<std::size_t>(std::ranges::find(type_names, type.empty() ? "AVRO" : type) - type_names.begin());
    if (!member_of(answer, "schema").is_string())
      return unusable("it has no schema; check schema.registry.url");
    if (format == type_names.size())
      return unusable("Weir does not know the schemaType " + printable(type.substr(0, 40)));
    schema result{static_cast<schema_format>(format), text_in(answer, "schema")};
    bytes_ += result.text.size();
    if (bytes_ > max_schema_bytes)
      return unusable("a schema and its references may have " + format_size(max_schema_bytes));
    if (const auto own = context_of(text_in(answer, "subject")); !own.empty())
      context = own;
    for (const auto& next : member_of(answer, "references")) {
      auto target = follow(next, context, depth + 1);
      if (!target)
        return tl::unexpected{target.error()};
      result.references.push_back({text_in(next, "name"), std::move(*target)});
    }
    return result;
  }

  or_call_error<std::shared_ptr<const schema>> follow(const json& link, const std::string& context, std::size_t depth) {
    auto subject = text_in(link, "subject");
    const auto version = number_in(link, "version");
    if (subject.empty() || (!version && member_of(link, "version") != -1))
      return unusable("a reference lacks its subject or its version");
    subject.insert(0, context_of(subject).empty() ? context : "");
    const auto path =
        subject_path(subject) + "/versions/" + (version ? std::to_string(*version) + "?deleted=true" : "latest");
    const auto [place, is_new] = loaded_.try_emplace(path);
    if (!is_new && !place->second)
      return unusable("its references form a circle");
    if (loaded_.size() > max_references || depth > max_reference_depth)
      return unusable(
          fmt::format("a schema may have {} references, up to {} deep", max_references, max_reference_depth));
    if (!is_new)
      return place->second;
    const auto answer = via_->call(path);
    if (!answer) // The record's own id is known, whatever the registry says here.
      return tl::unexpected{
          call_error{answer.error().cause,
                     fmt::format("its reference '{}': {}", printable(subject.substr(0, 200)), answer.error().message)}};
    auto found = read(*answer, context_of(subject), depth);
    if (!found)
      return tl::unexpected{found.error()};
    return place->second = std::make_shared<const schema>(std::move(*found));
  }
  // NOLINTEND(misc-no-recursion)

  connection* via_;
  std::map<std::string, std::shared_ptr<const schema>> loaded_;
  std::size_t bytes_ = 0;
};

/// Registers or looks up one schema, whose references have the `versions`.
or_call_error<json> post_schema(connection& via, const std::string& subject, const schema& own,
                                const std::map<std::string, std::int32_t>& versions, bool registers) {
  json body{{"schema", own.text}};
  if (own.format != schema_format::avro) // Registries that know only Avro refuse the member.
    body["schemaType"] = type_names.at(static_cast<std::size_t>(own.format));
  for (const auto& next : own.references)
    body["references"].push_back({{"name", next.name}, {"subject", next.name}, {"version", versions.at(next.name)}});
  return via.call(subject_path(subject) + (registers ? "/versions" : "") +
                      (via.settings().normalizes ? "?normalize=true" : ""),
                  std::optional<json>{std::in_place, std::move(body)});
}

} // namespace

std::string qualified(const options& settings, const std::string& subject) {
  return settings.context.empty() || !context_of(subject).empty() ? subject : ':' + settings.context + ':' + subject;
}

or_call_error<shared_schema> get_schema(connection& via, const schema_id& id, const std::string& subject) {
  const auto ask = [&](const std::string& within) {
    return via.call((id.is_guid() ? "/schemas/guids/" : "/schemas/ids/") + id.text() +
                    (within.empty() || id.is_guid() ? "" : "?subject=" + http::percent_encoded(within)));
  };
  auto answer = ask(subject);
  // Some registries find an id only under its own subjects, which a copied record has left.
  if (!answer && answer.error().is_missing_somewhere && !id.is_guid() && subject != context_of(subject)) {
    auto anywhere = ask(context_of(subject));
    if (anywhere || answer.error().cause == call_error::kind::missing) // A URL that was down may have it there.
      answer = std::move(anywhere);
  }
  return answer.and_then([&](const json& found) {
    auto about = read_registration(found);
    (id.is_guid() ? about.guid : about.number) = id;
    return schema_loader{via}.load(found, subject, about);
  });
}

or_call_error<shared_schema> get_latest(connection& via, const std::string& subject) {
  return via.call(subject_path(subject) + "/versions/latest").and_then([&](const json& found) {
    const auto about = read_registration(found);
    return about.number ? schema_loader{via}.load(found, subject, about) : unusable("it has no id");
  });
}

or_call_error<shared_schema> register_schema(connection& via, const std::string& subject, const schema& own) {
  const bool registers = via.settings().registers;
  std::map<std::string, std::int32_t> versions;
  for (const auto& [name, target] : flatten_references(own)) {
    const auto place = context_of(subject) + name;
    auto answer = post_schema(via, place, *target, versions, registers);
    if (answer && !number_in(*answer, "version")) // Older registries answer a registration with the id alone.
      answer = post_schema(via, place, *target, versions, false);
    if (!answer)
      return tl::unexpected{call_error{answer.error().cause,
                                       fmt::format("its reference '{}': {}", printable(name), answer.error().message)}};
    const auto version = number_in(*answer, "version");
    if (!version)
      return unusable("it has no version");
    versions[name] = *version;
  }
  return post_schema(via, subject, own, versions, registers)
      .and_then([&](const json& found) -> or_call_error<shared_schema> {
        auto about = read_registration(found);
        about.bytes = own.text.size();
        if (!about.number)
          return unusable("it has no id");
        return std::make_shared<const known_schema>(own, std::move(about));
      });
}

} // namespace weir::detail::registry
