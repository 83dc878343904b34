# SPDX-License-Identifier: Apache-2.0
# The checkpoint stores. No consumer uses them yet, so only the tests build them.
find_package(SQLite3 3.35 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(ZLIB REQUIRED)

add_library(weir_store STATIC records.cpp sql_store.cpp sqlite.cpp tables.cpp)
weir_set_warnings(weir_store)
target_link_libraries(weir_store PUBLIC weir::weir PRIVATE SQLite::SQLite3 ZLIB::ZLIB)

add_library(weir_postgres STATIC postgres/database.cpp)
weir_set_warnings(weir_postgres)
target_link_libraries(weir_postgres PUBLIC weir_store PRIVATE PostgreSQL::PostgreSQL)
