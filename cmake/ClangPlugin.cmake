# lib/pk2cpp/clang.so, which pk2cpp loads for pk.include and `pk2cpp check`. All else works without.

option(PK2CPP_CLANG "Build the part that uses Clang 22, if its libraries are found" ON)
file(GLOB plugin_sources CONFIGURE_DEPENDS frontend/dialects/cpp/plugin/*.cpp)
if(NOT PK2CPP_CLANG OR NOT plugin_sources)
  return()
endif()

# Not find_package(Clang), which on Debian fails unless every one of Clang's tools is installed.
find_path(PK2CPP_CLANG_22_INCLUDE_DIR clang/Tooling/Tooling.h
          HINTS ${Clang_ROOT} ENV Clang_ROOT /usr/lib/llvm-22 /usr/lib64/llvm22 PATH_SUFFIXES include)
get_filename_component(clang_root ${PK2CPP_CLANG_22_INCLUDE_DIR} DIRECTORY)
if(EXISTS ${PK2CPP_CLANG_22_INCLUDE_DIR}/clang/Basic/Version.inc)
  file(STRINGS ${PK2CPP_CLANG_22_INCLUDE_DIR}/clang/Basic/Version.inc is_clang_22
       REGEX "define CLANG_VERSION_MAJOR 22$")
  set(in_clang_root PATHS ${clang_root} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH NO_CACHE)
  find_library(clang_library clang-cpp ${in_clang_root})
  find_library(llvm_library NAMES LLVM-22 LLVM ${in_clang_root})
endif()
if(NOT is_clang_22 OR NOT clang_library OR NOT llvm_library)
  unset(PK2CPP_CLANG_22_INCLUDE_DIR CACHE)
  message(NOTICE "pk.include and `pk2cpp check` need the libraries of Clang 22, so they are left "
                 "out. Run scripts/setup, or pass -DClang_ROOT=PREFIX.")
  return()
endif()

add_library(pk2cpp_clang MODULE ${plugin_sources})
pk2cpp_compile_by_folder(pk2cpp_clang)
target_include_directories(pk2cpp_clang PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(pk2cpp_clang SYSTEM PRIVATE ${PK2CPP_CLANG_22_INCLUDE_DIR})
target_compile_definitions(pk2cpp_clang PRIVATE PK2CPP_CLANG_ROOT="${clang_root}")
target_compile_options(pk2cpp_clang PRIVATE $<$<CONFIG:Release>:-O1>)  # The work is Clang's.
target_compile_options(pk2cpp_clang PRIVATE -Wno-nonnull)  # GCC misreads Clang's headers.
target_link_libraries(pk2cpp_clang PRIVATE ${clang_library} ${llvm_library})
set_target_properties(pk2cpp_clang PROPERTIES
  PREFIX "" OUTPUT_NAME clang INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/pk2cpp>)
add_dependencies(pk2cpp pk2cpp_clang)
if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS pk2cpp_clang LIBRARY DESTINATION lib/pk2cpp)
endif()
