# SPDX-License-Identifier: Apache-2.0
# What linking weir::weir needs. Weir's own build and its installed package both include this file.
find_package(Threads REQUIRED GLOBAL)
find_package(spdlog REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)
find_package(tsl-ordered-map REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(OpenSSL REQUIRED GLOBAL COMPONENTS Crypto SSL)
find_package(SQLite3 3.35 REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(weir_rdkafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0.2)
pkg_check_modules(weir_re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(weir_codecs REQUIRED IMPORTED_TARGET GLOBAL libisal liblz4 libzstd snappy)

if(NOT TARGET CAF::core)
  find_package(CAF CONFIG QUIET GLOBAL COMPONENTS core io openssl)
endif()
if(NOT TARGET CAF::core) # CAF 0.17 comes without a package file.
  find_path(CAF_INCLUDE_DIR caf/all.hpp REQUIRED)
  foreach(part IN ITEMS core io openssl)
    find_library(CAF_${part}_LIBRARY caf_${part} REQUIRED)
    add_library(CAF::${part} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(CAF::${part} PROPERTIES
      IMPORTED_LOCATION "${CAF_${part}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}")
  endforeach()
endif()
