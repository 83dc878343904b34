# SPDX-License-Identifier: Apache-2.0
# The headers that users get, whether from an install, the Debian package or FetchContent.
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  weir.hpp actors/*.hpp config/*.hpp protocol/*.hpp testing/*.hpp)

# The public headers bring along those that they include, which must be under detail/.
set(shipped_headers ${public_headers})
set(unread ${public_headers})
while(unread)
  list(POP_FRONT unread header)
  file(STRINGS "${PROJECT_SOURCE_DIR}/${header}" included REGEX "^#include <weir/")
  list(TRANSFORM included REPLACE "^#include <weir/(.*)>.*" "\\1")
  list(REMOVE_ITEM included ${shipped_headers})
  foreach(next IN LISTS included)
    if(NOT next MATCHES "/detail/")
      message(FATAL_ERROR "${header} is installed, so it may not include ${next}")
    endif()
  endforeach()
  list(APPEND shipped_headers ${included})
  list(APPEND unread ${included})
endwhile()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shipped_headers})

# Headers lie beside their sources and are included as <weir/...>, so the build tree links to them under that name:
# include/ to the shipped headers, and internal/ to all of them, for Weir's own sources and tests.
file(REMOVE_RECURSE "${PROJECT_BINARY_DIR}/include")
foreach(header IN LISTS shipped_headers)
  cmake_path(GET header PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/weir/${folder}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${PROJECT_BINARY_DIR}/include/weir/${header}" SYMBOLIC)
endforeach()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/internal/weir")
foreach(entry IN ITEMS actors config protocol runtime testing weir.hpp)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${entry}" "${PROJECT_BINARY_DIR}/internal/weir/${entry}" SYMBOLIC)
endforeach()

# CMake would install a link as a link, so cmake/install.cmake installs the files themselves.
target_include_directories(weir PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
