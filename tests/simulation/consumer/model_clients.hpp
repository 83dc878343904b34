// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "world.hpp"

#include <weir/runtime/fetch/fetcher.hpp>
#include <weir/runtime/kafka/member.hpp>

namespace weir::test::simulated {

/// A call from a thread takes time and may fail. One from outside, as when a consumer starts, is answered at once.
detail::kafka::cluster make_model_cluster(world& shared, shared_client client);

std::unique_ptr<detail::kafka::member> make_model_member(world& shared, shared_client client);
std::unique_ptr<detail::kafka::fetcher> make_model_fetcher(world& shared, shared_client client);

} // namespace weir::test::simulated
