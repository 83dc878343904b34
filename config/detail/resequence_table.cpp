// SPDX-License-Identifier: Apache-2.0

#include <weir/config/detail/option_binding.hpp>

namespace weir {

std::span<const basic_option<resequence_options>> resequence_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<resequence_options>;
  using o = resequence_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"size", "",
       "In batch mode, the records that are sorted together; 100 if absent. In stream mode, the most that wait behind "
       "a gap; 100000 if absent.",
       bind::count(&o::size, 10'000'000)},
      {"timeout", "",
       "The longest wait for a batch to fill, or for a gap to close. Time that the next stage is busy does not count.",
       bind::duration(&o::timeout, 1ms)},
      {"reverse", "", "In batch mode, sort the other way. Equal records still keep their order.",
       bind::toggle(&o::reverse)},
      {"on_late", "",
       "In stream mode, what comes of a record whose turn is past: it goes on at once, is dropped and logged, or is "
       "rejected.",
       bind::choice(&o::on_late, {"pass", "drop", "reject"})},
      {"work_timeout", "", "Outside a region, the next stage has this long for a batch.",
       bind::duration(&o::work_timeout, 10ms)},
  };
  return table;
}

} // namespace weir
