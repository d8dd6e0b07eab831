find_package(SQLite3 REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

warpt_layer(sys)
target_link_libraries(warpt_sys PRIVATE ${CMAKE_DL_LIBS} PkgConfig::ZSTD SQLite::SQLite3)

# Unless it is linked statically, libarchive is opened at run time, and only its headers are used.
find_package(LibArchive REQUIRED)
target_include_directories(warpt_sys SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
if(WARPT_PORTABLE)
  target_link_libraries(warpt_sys PRIVATE ${LibArchive_LIBRARIES})
  set_source_files_properties(archive.cpp PROPERTIES COMPILE_OPTIONS -DWARPT_LINKED_LIBARCHIVE)
endif()

target_include_directories(warpt_sys SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
set_source_files_properties(http_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
