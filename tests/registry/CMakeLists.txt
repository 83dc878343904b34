# SPDX-License-Identifier: Apache-2.0
# The messages are generated while CMake configures, so that the linter finds their headers without a build.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(protos schemas/parcel.proto schemas/shop/money.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protos})
file(MAKE_DIRECTORY "${generated}/new")
execute_process(COMMAND "${Protobuf_PROTOC_EXECUTABLE}" -Ischemas "--cpp_out=${generated}/new" "--python_out=${generated}" ${protos}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
foreach(name IN ITEMS parcel.pb.cc parcel.pb.h shop/money.pb.cc shop/money.pb.h)
  file(COPY_FILE "${generated}/new/${name}" "${generated}/${name}" ONLY_IF_DIFFERENT)
endforeach()
add_library(registry_test_messages OBJECT "${generated}/parcel.pb.cc" "${generated}/shop/money.pb.cc")
target_include_directories(registry_test_messages SYSTEM PUBLIC "${generated}")
target_link_libraries(registry_test_messages PUBLIC protobuf::libprotobuf)

weir_add_test_program(registry_tests .)
target_link_libraries(registry_tests PRIVATE registry_test_messages weir::protobuf weir::registry weir::testing)
target_compile_definitions(registry_tests PRIVATE "WEIR_GENERATED_DIR=\"${generated}\"")
add_dependencies(registry_tests weir_cli weir_example_avro_orders)

set(registry "${PROJECT_SOURCE_DIR}/scripts/registry")
add_test(NAME registry_up COMMAND "${registry}" up "${kafka_dir}-registry")
add_test(NAME registry_down COMMAND "${registry}" down "${kafka_dir}-registry")
set_tests_properties(registry_up PROPERTIES FIXTURES_SETUP registry)
set_tests_properties(registry_down PROPERTIES FIXTURES_CLEANUP registry)

foreach(suite IN ITEMS client commands formats holds outages peers starting)
  weir_add_kafka_test(registry_${suite} registry_tests --run_test=${suite})
endforeach()
set_tests_properties(registry_client PROPERTIES FIXTURES_REQUIRED kafka-secure) # For its certificates.
set_tests_properties(registry_formats registry_holds PROPERTIES FIXTURES_REQUIRED "")
set_tests_properties(registry_peers PROPERTIES FIXTURES_REQUIRED "kafka;registry")
weir_turn_metadata_off()
