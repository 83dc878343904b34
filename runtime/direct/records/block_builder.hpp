// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/record_block.hpp>

#include <functional>

namespace weir::detail::direct {

/// Packs records into a buffer that stays in the cache, and gives them as a block with no spare capacity.
class block_builder {
public:
  /// Adds records to a builder, which must not be used otherwise until the appender ends. As a local, its fields stay
  /// in registers, where the builder's own would have to be read again after each byte that is written.
  class appender {
  public:
    explicit appender(block_builder& owner) : owner_{&owner}, reach_{owner.reach_}, max_records_{owner.max_records_} {
      look_at_buffer();
    }

    appender(const appender&) = delete;
    appender& operator=(const appender&) = delete;
    ~appender() { owner_->reach_ = reach_; }

    /// Returns false, and adds nothing, if the block is full. An empty block takes a record of any size.
    [[gnu::always_inline]] bool add(record_block::head fields, const char* key, const char* value,
                                    const char* headers) {
      const auto key_size = static_cast<std::size_t>(std::max(+fields.key_size, 0));
      const auto value_size = static_cast<std::size_t>(std::max(+fields.value_size, 0));
      const auto headers_size = static_cast<std::size_t>(fields.headers_size);
      const auto end = reach_.bytes + sizeof fields + key_size + value_size + headers_size;
      if (reach_.records == max_records_) [[unlikely]]
        return false;
      if (end > room_) [[unlikely]] {
        if (!owner_->grow(reach_.bytes, end))
          return false;
        look_at_buffer();
      }
      auto* out = buffer_ + reach_.bytes;
      out = put(put(out, +fields.offset), +fields.timestamp);
      out = put(put(put(out, +fields.key_size), +fields.value_size), +fields.headers_size);
      copy(copy(copy(out, key, key_size), value, value_size), headers, headers_size);
      reach_ = {end, reach_.records + 1, {fields.offset}};
      return true;
    }

  private:
    void look_at_buffer() {
      buffer_ = owner_->buffer_.data();
      room_ = std::min(owner_->buffer_.size(), owner_->max_bytes_);
    }

    static char* put(char* out, auto number) {
      std::memcpy(out, &number, sizeof number);
      return out + sizeof number;
    }

    /// Most keys are short, and two overlapping moves copy them faster than a call does.
    [[gnu::always_inline]] static char* copy(char* out, const char* in, std::size_t size) {
      constexpr std::size_t word = 8;
      if (size >= word && size <= 2 * word) {
        std::memcpy(out, in, word);
        std::memcpy(out + size - word, in + size - word, word);
      } else if (size > 0) {
        std::memcpy(out, in, size);
      }
      return out + size;
    }

    block_builder* owner_;
    record_block::reach reach_;
    std::size_t max_records_;
    char* buffer_ = nullptr;
    std::size_t room_ = 0;
  };

  block_builder(std::size_t max_records, std::size_t max_bytes) : max_records_{max_records}, max_bytes_{max_bytes} {}

  /// Adds a record whose `size` packed bytes `append` appends to the string that it is given. The pages take memory
  /// only as they are written. Returns false, and calls nothing, if the block is full.
  bool add_large(offset at, std::size_t size, const std::function<void(std::string&)>& append);

  [[nodiscard]] record_block::reach extent() const { return reach_; }

  /// Drops what has been added since.
  void cut_to(record_block::reach earlier) { reach_ = earlier; }

  /// Gives the block, and begins the next.
  record_block finish();

private:
  /// Makes room for `size` bytes, of which the first `used` are kept. Returns false if the block may not be so large.
  bool grow(std::size_t used, std::size_t size);

  std::size_t max_records_;
  std::size_t max_bytes_;
  std::string buffer_;
  record_block::reach reach_;
};

} // namespace weir::detail::direct
