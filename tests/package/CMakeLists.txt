# SPDX-License-Identifier: Apache-2.0
# A project that is not Weir's. It builds the first example from an installed Weir, or from WEIR_GIT_URL.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY "${WEIR_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED)
endif()

add_executable(first first.cpp)
target_link_libraries(first PRIVATE weir::weir)
