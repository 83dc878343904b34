// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/checkpoints.hpp>
#include <weir/actors/checkup.hpp>
#include <weir/actors/consume.hpp>
#include <weir/actors/consumer.hpp>
#include <weir/actors/dead_letter.hpp>
#include <weir/actors/directory_feed.hpp>
#include <weir/actors/key_partitions.hpp>
#include <weir/actors/network.hpp>
#include <weir/actors/pool.hpp>
#include <weir/actors/producer.hpp>
#include <weir/actors/reader.hpp>
#include <weir/actors/region.hpp>
#include <weir/actors/resequencer.hpp>
#include <weir/config/claim_check.hpp>
#include <weir/config/record_filter.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/record_mapping.hpp>
#include <weir/protocol/text.hpp>
