# SPDX-License-Identifier: Apache-2.0
# The project of docs/tutorial.md. It uses the installed Weir, or with -DWEIR_GIT_URL=URL builds Weir from there.
cmake_minimum_required(VERSION 3.25)
project(shop LANGUAGES CXX)

set(WEIR_GIT_URL "" CACHE STRING "Where to clone Weir from; if empty, the installed Weir is used")
if(WEIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY "${WEIR_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir REQUIRED)
endif()

add_executable(read_orders read_orders.cpp)
target_link_libraries(read_orders PRIVATE weir::weir)

add_executable(sum_orders sum_orders.cpp)
target_link_libraries(sum_orders PRIVATE weir::weir)

add_executable(payments payments.cpp)
target_link_libraries(payments PRIVATE weir::weir)
