# SPDX-License-Identifier: Apache-2.0
foreach(example IN ITEMS first own_offsets blocking)
  weir_add_program(weir_example_${example} ${example} ${example}.cpp)
endforeach()
