# SPDX-License-Identifier: Apache-2.0
include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/weir-targets.cmake")
if("postgres" IN_LIST weir_FIND_COMPONENTS)
  find_package(PostgreSQL REQUIRED GLOBAL)
  include("${CMAKE_CURRENT_LIST_DIR}/weir-postgres.cmake")
endif()
