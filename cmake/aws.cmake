# SPDX-License-Identifier: Apache-2.0
# What linking weir::aws needs. Weir's own build and its installed package both include this file.
# The package files of these libraries would need a C compiler, and the headers of all that they depend on.
if(NOT TARGET weir_libaws)
  add_library(weir_libaws INTERFACE IMPORTED GLOBAL)
  find_path(WEIR_AWS_INCLUDE_DIR aws/auth/credentials.h HINTS ENV WEIR_AWS_PREFIX PATH_SUFFIXES include REQUIRED)
  target_include_directories(weir_libaws INTERFACE "${WEIR_AWS_INCLUDE_DIR}")
  foreach(library IN ITEMS auth http io common)
    find_library(WEIR_AWS_${library}_LIBRARY aws-c-${library} HINTS ENV WEIR_AWS_PREFIX PATH_SUFFIXES lib REQUIRED)
    target_link_libraries(weir_libaws INTERFACE "${WEIR_AWS_${library}_LIBRARY}")
  endforeach()
  # They may need a later OpenSSL than the system's. That lies beside them, where the program's run path finds it.
  target_link_options(weir_libaws INTERFACE LINKER:--allow-shlib-undefined)
endif()
