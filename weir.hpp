// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer.hpp>
#include <weir/actors/network.hpp>
#include <weir/actors/reader.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/record_mapping.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/checkup/checkup.hpp>
