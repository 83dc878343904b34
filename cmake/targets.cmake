# SPDX-License-Identifier: Apache-2.0
function(weir_set_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wold-style-cast -Wnon-virtual-dtor
    -Woverloaded-virtual -Wimplicit-fallthrough -Wformat=2
    # GCC 12 finds overlaps in std::string's concatenation that are not there (GCC bug 105651).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # Sources that are compiled as one see each other's file-local names, and count as headers.
    "$<$<CXX_COMPILER_ID:GNU>:-Wshadow=local;-Wno-subobject-linkage>"
    $<$<BOOL:${WEIR_WARNINGS_AS_ERRORS}>:-Werror>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_STANDARD 20)
endfunction()

# Lets a target include the headers that users do not get, and those of Boost and utfcpp.
function(weir_use_internals target)
  target_include_directories(${target} BEFORE PRIVATE "${PROJECT_BINARY_DIR}/internal")
  target_include_directories(${target} SYSTEM PRIVATE ${private_include_dirs})
endfunction()

# Sets VARIABLE to the sources in the given folders and below them.
function(weir_find_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  list(TRANSFORM found REPLACE "^\\./" "")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Compiles up to 20 sources of a folder as one, because most of a source's time goes into its headers and their
# templates. actors/, protocol/ and testing/ each count as one folder. File-local names must differ within a folder.
function(weir_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEIR_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(REGEX REPLACE "^(actors|protocol|testing)/.*" "\\1" folder "${folder}")
    string(MAKE_C_IDENTIFIER "in/${folder}" folder)
    math(EXPR group "(0${${folder}}) / 20")
    math(EXPR ${folder} "0${${folder}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${group})
  endforeach()
endfunction()

# Adds a program that links Weir and lands in bin/.
function(weir_add_program target name)
  add_executable(${target} ${ARGN})
  weir_group_sources(${target})
  weir_set_warnings(${target})
  weir_use_internals(${target})
  target_link_libraries(${target} PRIVATE weir::weir)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# Adds a folder that is a CMake project of the kind that users write. It sees only the shipped headers, but gets Weir's
# warnings, and its programs land in bin/.
function(weir_add_user_project folder)
  add_subdirectory(${folder})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    weir_set_warnings(${target})
    if(WEIR_BUILD_TESTS AND NOT target STREQUAL "weir_example_totals") # A benchmark measures that one.
      target_compile_options(${target} PRIVATE -O0) # As the tests are, to save time.
    endif()
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  endforeach()
endfunction()

# Adds weir::NAME, a library that not every application needs.
function(weir_add_part name)
  add_library(weir_${name} STATIC ${ARGN})
  add_library(weir::${name} ALIAS weir_${name})
  weir_group_sources(weir_${name})
  weir_set_warnings(weir_${name})
  weir_use_internals(weir_${name})
  set_target_properties(weir_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
  target_link_libraries(weir_${name} PUBLIC weir)
endfunction()

# Adds bin/NAME.so. A plugin needs only Weir's headers.
function(weir_add_plugin target name)
  add_library(${target} MODULE ${ARGN})
  weir_set_warnings(${target})
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/include")
  target_link_libraries(${target} PRIVATE tl::expected)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()
