// SPDX-License-Identifier: Apache-2.0
#include "registry_writing.hpp"

#include "schema_file.hpp"
#include "schema_json.hpp"

#include <weir/runtime/registry/calls.hpp>
#include <weir/runtime/registry/client.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

namespace registry = detail::registry;

/// A schema whose frame is the same for all topics.
class resolved_schema final : public detail::local_schema {
public:
  resolved_schema(std::string prefix, std::string id_header)
      : prefix_{std::move(prefix)}, id_header_{std::move(id_header)} {}

  expected<void> complete(std::string_view payload, const codec_context& /*context*/, std::string& out,
                          std::string& id_header) const override {
    out.append(prefix_).append(payload);
    id_header = id_header_;
    return {};
  }

private:
  std::string prefix_;
  std::string id_header_;
};

/// Finds the schema of the keys, or of the values.
class schema_finder {
public:
  schema_finder(const schema_choice& choice, const codec_context& context,
                std::shared_ptr<const registry::options> settings)
      : choice_{&choice}, context_{context}, via_{std::move(settings)} {}

  expected<registry::shared_schema> find() {
    if (!choice_->file.empty())
      return read_schema_file(choice_->file).and_then([this](const auto& own) { return register_own(own); });
    return subject(choice_->message).and_then([this](const std::string& name) {
      const auto& fixed_id = via_.settings().fixed_id;
      return explained(name, fixed_id && choice_->subject.empty()
                                 ? get_schema(via_, registry::schema_id::of_number(*fixed_id), name)
                                 : get_latest(via_, name));
    });
  }

private:
  [[nodiscard]] const char* part() const { return context_.is_key ? "key" : "value"; }

  [[nodiscard]] expected<std::string> subject(const std::string& record_name) const {
    if (!choice_->subject.empty())
      return qualified(via_.settings(), choice_->subject);
    return subject_for(via_.settings(), record_name, context_).map_error([this](const error& why) {
      return error{errc::invalid_option,
                   fmt::format("its subject is not known: {}; give --{}-subject", why.message, part())};
    });
  }

  /// A schema that cannot be used must not reach the registry.
  expected<registry::shared_schema> register_own(const registry::schema& own) {
    return choose_message(own, choice_->message)
        .and_then([&](const auto& path) { return make_schema_json(own, path); })
        .map_error([this](const error& why) {
          return error{errc::invalid_option, printable(choice_->file) + ": " + why.message};
        })
        .and_then([this](const schema_json& made) { return subject(made.record_name); })
        .and_then([&](const std::string& name) { return explained(name, register_schema(via_, name, own)); });
  }

  [[nodiscard]] expected<registry::shared_schema>
  explained(const std::string& name, const registry::or_call_error<registry::shared_schema>& result) const {
    if (result)
      return *result;
    const bool lacks_schema = result.error().cause == registry::call_error::kind::missing && choice_->file.empty();
    return fail(errc::client_failed,
                fmt::format("the subject '{}': {}{}", printable(name), result.error().message,
                            lacks_schema ? fmt::format("; give --{0}-subject, or --{0}-schema FILE", part()) : ""));
  }

  const schema_choice* choice_;
  codec_context context_;
  registry::connection via_;
};

expected<json_encoder> encoder_for(const registry::known_schema& target, const registry::message_path& path,
                                   const registry::options& settings, bool is_key) {
  return make_schema_json(target.content(), path).map([&](const schema_json& made) -> json_encoder {
    std::string prefix;
    std::string id_header;
    write_frame(settings, is_key, target, path, prefix, id_header);
    static auto& kept = *new std::list<resolved_schema>;
    return [frame = add_local_schema(prefix + '/' + id_header, kept.emplace_back(prefix, id_header)),
            from_json = made.from_json](std::string_view text) {
      auto bytes = frame;
      return from_json(text, bytes).map([&] { return std::move(bytes); });
    };
  });
}

} // namespace

expected<json_encoder> make_json_encoder(const schema_choice& choice, bool is_key, const std::string& topic,
                                         const configuration& written) {
  const auto client = registry::client::of(written.codec_setup.get());
  if (!client)
    return fail(client.error());
  const auto& settings = (*client)->settings();
  return schema_finder{choice, {topic, {}, is_key}, settings}
      .find()
      .and_then([&](const registry::shared_schema& target) {
        return check_writable(*target)
            .and_then([&] { return choose_message(target->content(), choice.message); })
            .and_then([&](const auto& path) { return encoder_for(*target, path, *settings, is_key); });
      })
      .map_error([is_key](const error& why) {
        return error{why.code, fmt::format("the schema of the {}s: {}", is_key ? "key" : "value", why.message)};
      });
}

} // namespace weir::cli
