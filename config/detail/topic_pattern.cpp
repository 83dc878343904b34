// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/topic_pattern.hpp>

#include <weir/protocol/text.hpp>

#include <re2/re2.h>

namespace weir::detail {

expected<topic_pattern> topic_pattern::compile(const std::string& expression) {
  topic_pattern pattern;
  pattern.compiled_ = std::make_shared<const RE2>(expression, RE2::Quiet);
  if (!pattern.compiled_->ok())
    return fail(errc::invalid_option,
                printable("pattern '" + expression.substr(0, 100) +
                          "' is not a valid regular expression: " + pattern.compiled_->error().substr(0, 100)));
  return pattern;
}

bool topic_pattern::matches(const std::string& topic) const {
  return topic != "__consumer_offsets" && topic != "__transaction_state" && topic != "__share_group_state" &&
         RE2::FullMatch(topic, *compiled_);
}

} // namespace weir::detail
