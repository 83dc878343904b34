// SPDX-License-Identifier: Apache-2.0
#include "support/process.hpp"
#include "writer.hpp"

namespace weir::test {

namespace {

class program_writer final : public writer {
public:
  explicit program_writer(std::vector<std::string> command) : program_{std::move(command)} {}

  void open(const std::string& producer, const std::string& codec, bool is_transactional) override {
    order("open " + producer + ' ' + codec + (is_transactional ? " transactional" : " plain"));
  }

  void write(const std::string& producer, const std::string& topic, const std::vector<input>& records) override {
    auto line = "write " + producer + ' ' + topic;
    for (const auto& record : records) {
      line += ' ' + std::to_string(record.timestamp);
      add_bytes(line, record.key);
      add_bytes(line, record.value);
      for (const auto& [name, value] : record.headers) {
        add_bytes(line, name);
        add_bytes(line, value);
      }
    }
    order(line);
  }

  void begin(const std::string& producer) override { order("begin " + producer); }
  void end(const std::string& producer, bool commit) override { order((commit ? "commit " : "abort ") + producer); }

private:
  static void add_bytes(std::string& line, const std::optional<std::string>& bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    line += bytes ? ",x" : ",-";
    for (const char next : bytes.value_or("")) {
      line += digits[static_cast<unsigned char>(next) / 16U];
      line += digits[static_cast<unsigned char>(next) % 16U];
    }
  }

  void order(const std::string& line) {
    program_.write(line + '\n');
    program_.read_lines(++orders_);
  }

  process program_;
  std::size_t orders_ = 0;
};

} // namespace

std::unique_ptr<writer> make_program_writer(std::vector<std::string> command, const std::string& brokers) {
  command.push_back(brokers);
  return std::make_unique<program_writer>(std::move(command));
}

} // namespace weir::test
