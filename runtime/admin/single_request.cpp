// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/single_request.hpp>

#include <weir/runtime/direct/buffer_pool.hpp>
#include <weir/runtime/direct/connection/transport.hpp>

#include <future>

namespace weir::detail {

namespace {

class single_exchange final : private direct::transport_events {
public:
  using result = expected<std::optional<std::string>>;

  explicit single_exchange(direct::request asked) : asked_{std::move(asked)} {}

  result run(const settings& options, const host_port& broker) {
    auto made = direct::make_transport(options, *this);
    if (!made)
      return fail(made.error());
    links_ = made->get();
    auto answer = answer_.get_future();
    links_->connect(direct::connection_id{1}, broker);
    if (answer.wait_for(options.broker_timeout) != std::future_status::ready)
      return fail(errc::unreachable,
                  to_string(broker) + " did not answer within " + format_duration(options.broker_timeout));
    return answer.get();
  }

private:
  void on_ready(direct::connection_id link, const direct::api_versions& offered) override {
    if (offered.choose(asked_.api, asked_.version) == asked_.version)
      links_->send(link, asked_, {});
    else
      finish(std::nullopt);
  }

  void on_response_size(direct::connection_id link, std::size_t size) override {
    links_->receive_into(link, direct::make_buffer(size));
  }

  void on_response(direct::connection_id /*link*/, direct::response_buffer /*buffer*/, std::string_view body) override {
    finish(std::string{body});
  }

  void on_closed(direct::connection_id /*link*/, const error& reason) override { finish(fail(reason)); }
  void on_timer() override {}

  void finish(result outcome) {
    if (!std::exchange(is_finished_, true))
      answer_.set_value(std::move(outcome));
  }

  direct::request asked_;
  direct::transport* links_ = nullptr;
  std::promise<result> answer_;
  bool is_finished_ = false;
};

} // namespace

expected<std::optional<std::string>> send_single_request(const settings& options, const host_port& broker,
                                                         direct::request asked) {
  if (const auto obstacle = direct::find_unsupported_setting(options))
    return fail(errc::unsupported, *obstacle);
  return single_exchange{std::move(asked)}.run(options, broker);
}

} // namespace weir::detail
