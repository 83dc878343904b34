// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/text.hpp>

/// Codecs that choose among others, in both directions:
///
///     template <>
///     struct weir::codec<order> : weir::by_header<"content-type", weir::when<"application/json", json_codec<order>>,
///                                                 weir::otherwise<inspect_codec<order>>> {};
namespace weir {
namespace detail {

template <std::size_t Size>
struct literal {
  // NOLINTNEXTLINE(*-avoid-c-arrays): that is the type of a string literal.
  constexpr literal(const char (&text)[Size]) : characters{std::to_array(text)} {}
  [[nodiscard]] constexpr std::string_view view() const { return {characters.data(), Size - 1}; }

  std::array<char, Size> characters;
};

/// `Source::read(context)` gives the text that the first matching case is chosen by.
template <class Source, class... Cases>
struct chosen_codec {
  template <class T>
  static expected<void> decode(std::string_view bytes, T& out, const codec_context& context) {
    return choose(context, [&]<class Case>(Case) { return decode_by<typename Case::type>(bytes, out, context); });
  }

  template <class T>
  static expected<void> encode(const T& value, std::string& out, const codec_context& context) {
    return choose(context, [&]<class Case>(Case) { return encode_by<typename Case::type>(value, out, context); });
  }

  static expected<void> check_setup(const codec_context& context)
    requires(has_hooks<typename Cases::type> || ...)
  {
    expected<void> outcome;
    const auto check = [&]<class Case>(Case) {
      if constexpr (has_hooks<typename Case::type>)
        outcome = outcome.and_then([&] { return Case::type::check_setup(context); });
    };
    (check(Cases{}), ...);
    return outcome;
  }

  static expected<void> look_ahead(std::string_view bytes, const codec_context& context) {
    return choose(context, [&]<class Case>(Case) -> expected<void> {
      if constexpr (has_hooks<typename Case::type>)
        return Case::type::look_ahead(bytes, context);
      else
        return {};
    });
  }

  static std::string_view frame_of(std::string_view bytes, const codec_context& context) {
    std::string_view frame;
    const auto chosen = choose(context, [&]<class Case>(Case) {
      frame = frame_by<typename Case::type>(bytes, context);
      return expected<void>{};
    });
    return chosen ? frame : "";
  }

private:
  static expected<void> choose(const codec_context& context, const auto& run) {
    const std::optional<std::string_view> given = Source::read(context);
    expected<void> outcome;
    const bool is_found = ((Cases::matches(given) && (outcome = run(Cases{}), true)) || ...);
    if (is_found)
      return outcome;
    return fail(errc::malformed_record,
                "there is no codec for " + Source::name() +
                    (given ? " '" + printable(given->substr(0, 100)) + "'" : ", which is absent"));
  }
};

struct topic_source {
  static std::string name() { return "the topic"; }
  static std::optional<std::string_view> read(const codec_context& context) {
    return context.topic.empty() ? std::nullopt : std::optional{context.topic};
  }
};

/// Of several headers with the name, the last counts.
template <literal Name>
struct header_source {
  static std::string name() { return "the header " + std::string{Name.view()}; }
  static std::optional<std::string_view> read(const codec_context& context) {
    const auto found = std::ranges::find(context.headers.rbegin(), context.headers.rend(), Name.view(), &header::name);
    return found == context.headers.rend() ? std::nullopt : std::optional<std::string_view>{found->value};
  }
};

} // namespace detail

/// A case of `by_topic` or `by_header`: uses `Codec` if the topic or the header's value is `Text`.
template <detail::literal Text, class Codec>
struct when {
  /// The codec of this case.
  using type = Codec;
  /// Whether the topic or the header's value selects this case.
  static bool matches(std::optional<std::string_view> given) { return given == Text.view(); }
};

/// The last case of `by_topic` or `by_header`. Without it, a record that matches no case is malformed.
template <class Codec>
struct otherwise {
  /// The codec of this case.
  using type = Codec;
  /// Is always true, also if the topic or header is absent.
  static bool matches(std::optional<std::string_view> /*given*/) { return true; }
};

/// A codec that uses the first of `Cases` that matches the record's topic.
template <class... Cases>
using by_topic = detail::chosen_codec<detail::topic_source, Cases...>;

/// A codec that uses the first of `Cases` that matches the value of the record's last header called `Name`.
template <detail::literal Name, class... Cases>
using by_header = detail::chosen_codec<detail::header_source<Name>, Cases...>;

} // namespace weir
