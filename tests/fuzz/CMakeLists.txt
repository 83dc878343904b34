# SPDX-License-Identifier: Apache-2.0
# With WEIR_BUILD_FUZZERS, as scripts/fuzz sets it, each target is a program. Without it, they are only linted.
function(weir_use_for_fuzzing target)
  weir_set_warnings(${target})
  weir_use_internals(${target})
  target_compile_definitions(${target} PRIVATE WEIR_FIRST_TYPE_ID=${WEIR_FIRST_TYPE_ID})
  target_link_libraries(${target} PRIVATE
    tl::expected spdlog::spdlog PkgConfig::weir_re2 OpenSSL::Crypto nlohmann_json::nlohmann_json)
endfunction()

if(WEIR_BUILD_FUZZERS)
  weir_find_sources(sources "${PROJECT_SOURCE_DIR}/config/detail/properties")
  add_library(weir_fuzzed STATIC ${sources} ../../config/values.cpp ../../protocol/text.cpp
    ../../protocol/detail/base64.cpp)
  weir_group_sources(weir_fuzzed)
  weir_use_for_fuzzing(weir_fuzzed)
endif()

# weir_add_fuzzer(NAME [SOURCE]...) takes further sources, from the top of the tree.
# NAME.cpp is the target, NAME/ holds its seeds, and NAME.dict its dictionary.
function(weir_add_fuzzer name)
  if(WEIR_BUILD_FUZZERS)
    list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE further)
    add_executable(fuzz_${name} ${name}.cpp ${further})
    weir_group_sources(fuzz_${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE weir_fuzzed)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  weir_use_for_fuzzing(fuzz_${name})
endfunction()

weir_add_fuzzer(jaas)
weir_add_fuzzer(jks)
weir_add_fuzzer(properties)
weir_add_fuzzer(command protocol/error.cpp protocol/detail/json_text.cpp protocol/detail/text_pieces.cpp protocol/status.cpp
  runtime/control/command_decoder.cpp
  runtime/control/json_fields.cpp runtime/control/query_decoder.cpp runtime/control/reply.cpp)
weir_add_fuzzer(wire protocol/outgoing.cpp protocol/detail/packed_batch.cpp protocol/detail/ack_state.cpp protocol/detail/record_block.cpp
  protocol/detail/state/entry_list.cpp runtime/network/frame.cpp runtime/pool/pool_wire.cpp runtime/region/region_wire.cpp)
target_link_libraries(fuzz_wire PRIVATE CAF::core)

weir_add_fuzzer(metadata protocol/position.cpp runtime/offsets/done_metadata.cpp runtime/offsets/done_set.cpp runtime/offsets/offset_ranges.cpp)
target_link_libraries(fuzz_metadata PRIVATE ZLIB::ZLIB)

weir_add_fuzzer(rekey protocol/detail/record_block.cpp runtime/timed/rekey_format.cpp)

file(GLOB records CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/direct/records/*.cpp")
weir_add_fuzzer(batches ${records} protocol/detail/record_block.cpp)
target_link_libraries(fuzz_batches PRIVATE PkgConfig::weir_codecs)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/direct/messages/*.cpp")
weir_add_fuzzer(responses ${messages} runtime/direct/connection/scram.cpp)

file(GLOB avro CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/avro/*.cpp")
weir_add_fuzzer(avro ${avro} protocol/detail/base64.cpp protocol/detail/json_text.cpp)
