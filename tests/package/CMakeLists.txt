# SPDX-License-Identifier: Apache-2.0
# A project that is not Weir's. It builds two examples from an installed Weir, or from WEIR_GIT_URL.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEIR_GIT_URL)
  set(WEIR_FIRST_TYPE_ID 9000 CACHE STRING "")
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY "${WEIR_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weir)
  file(WRITE "${PROJECT_BINARY_DIR}/ids.cpp"
    "#include <weir/protocol/type_ids.hpp>\nstatic_assert(caf::id_block::weir::begin == 9000);\n")
  set(more_sources "${PROJECT_BINARY_DIR}/ids.cpp")
else()
  find_package(weir 0.1 REQUIRED COMPONENTS metrics postgres protobuf)
  add_executable(parts parts.cpp)
  target_link_libraries(parts PRIVATE weir::metrics weir::postgres weir::protobuf)
endif()

add_executable(actor_test actor_test.cpp)
target_link_libraries(actor_test PRIVATE weir::testing)

add_executable(first first.cpp ${more_sources})
target_link_libraries(first PRIVATE weir::weir)
