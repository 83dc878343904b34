# SPDX-License-Identifier: Apache-2.0
# A project that is not Weir's. It gets Weir from an install, or from WEIR_GIT_URL.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEIR_GIT_URL)
  set(WEIR_FIRST_TYPE_ID 9000 CACHE STRING "")
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY "${WEIR_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weir)
  file(WRITE "${PROJECT_BINARY_DIR}/ids.cpp"
    "#include <weir/protocol/type_ids.hpp>\nstatic_assert(caf::id_block::weir::begin == 9000);\n")
  add_executable(first first.cpp "${PROJECT_BINARY_DIR}/ids.cpp")
  target_link_libraries(first PRIVATE weir::weir)
  add_executable(actor_test actor_test.cpp)
  target_link_libraries(actor_test PRIVATE weir::testing)
  return()
endif()

find_package(weir 0.1 REQUIRED COMPONENTS metrics postgres protobuf registry rocksdb)
add_executable(parts parts.cpp)
target_link_libraries(parts PRIVATE weir::metrics weir::postgres weir::protobuf weir::registry weir::rocksdb)

# A program gets the logins by linking their target alone.
find_package(weir REQUIRED COMPONENTS http)
target_link_libraries(parts PRIVATE weir::http)
if(EXISTS "${weir_DIR}/weir-aws.cmake")
  find_package(weir REQUIRED COMPONENTS aws)
  target_link_libraries(parts PRIVATE weir::aws)
endif()

# Each public header must compile as the only one of a source.
get_target_property(include_dir weir::weir INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers RELATIVE "${include_dir}/weir" "${include_dir}/weir/*.hpp" "${include_dir}/weir/*/*.hpp")
add_library(headers OBJECT)
foreach(header IN LISTS headers)
  file(WRITE "${PROJECT_BINARY_DIR}/alone/${header}.cpp" "#include <weir/${header}>\n")
  target_sources(headers PRIVATE "${PROJECT_BINARY_DIR}/alone/${header}.cpp")
endforeach()
target_link_libraries(headers PRIVATE weir::metrics weir::protobuf)
