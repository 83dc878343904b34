// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/kafka/bucket_partitioner.hpp>

#include <weir/runtime/base/logger.hpp>

#include <algorithm>
#include <mutex>

namespace weir::detail {
namespace {

class bucket_partitioner {
public:
  bucket_partitioner(producer_settings options, const std::function<partition_function()>& make_inner)
      : options_{std::move(options)}, outside_{make_inner()} {
    for (const auto& next : options_.buckets)
      inside_[next.name] = make_inner();
  }

  std::int32_t place(std::string_view topic, std::optional<std::string_view> key, std::int32_t count) {
    const auto* named = find_bucket(options_, key);
    if (topic != options_.bucket_topic || (!named && options_.unknown_bucket != unknown_bucket::last))
      return outside_(topic, key, count);
    const auto range = range_of(named, count);
    const auto chosen = range.count > 0 ? inside_.at(range.name)(topic, key, range.count) : -1;
    return chosen >= 0 && chosen < range.count ? range.first + chosen : -1;
  }

private:
  bucket_range range_of(const bucket_share* named, std::int32_t count) {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(count_, count) != count) {
      layout_ = lay_out(options_.buckets, count);
      if (const auto whole = bucket_layout(options_.buckets, count); !whole)
        logger{options_.logger}.warn("records for a bucket will fail: " + whole.error().message);
    }
    return named ? *std::ranges::find(layout_, named->name, &bucket_range::name) : layout_.back();
  }

  producer_settings options_;
  partition_function outside_;
  std::map<std::string, partition_function> inside_;
  std::mutex mutex_;
  std::int32_t count_ = -1;
  std::vector<bucket_range> layout_;
};

} // namespace

const bucket_share* find_bucket(const producer_options& options, std::optional<std::string_view> key) {
  auto name = key.value_or("");
  name = name.substr(0, name.find(options.bucket_delimiter));
  const auto is_blank = [](char next) { return static_cast<unsigned char>(next) <= ' '; }; // As in Java's trim.
  while (!name.empty() && is_blank(name.front()))
    name.remove_prefix(1);
  while (!name.empty() && is_blank(name.back()))
    name.remove_suffix(1);
  const auto found = std::ranges::find(options.buckets, name, &bucket_share::name);
  return found == options.buckets.end() ? nullptr : &*found;
}

partition_function partition_by_bucket(const producer_settings& options,
                                       const std::function<partition_function()>& make_inner) {
  return std::bind_front(&bucket_partitioner::place, std::make_shared<bucket_partitioner>(options, make_inner));
}

} // namespace weir::detail
