cmake_minimum_required(VERSION 3.22)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(pk2cpp VERSION ${version} LANGUAGES C CXX)

# Within another project, only the translator is built, and that project's settings are left alone.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
else()
  set(BUILD_TESTING OFF)
endif()
option(PK2CPP_FETCH "Fetch the source packages that are missing, with pip" OFF)
set(PK2CPP_KEEP_DIR "" CACHE PATH "A folder for what is worth keeping from one build folder to the next")
option(PK2CPP_UNITY "Compile each folder as one file, which is quicker unless few have changed" ON)
option(PK2CPP_FUZZ "Build tests/fuzz with libFuzzer and AddressSanitizer (needs Clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The Python module links to every layer.

if(PK2CPP_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang OR NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "PK2CPP_FUZZ needs Clang: configure a new folder with CC=clang CXX=clang++.")
  endif()
  add_compile_options(-gline-tables-only -fsanitize=fuzzer-no-link,address -fno-sanitize-coverage=trace-cmp)
  add_link_options(-fsanitize=address)
endif()

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()

include(cmake/Sources.cmake)
include(cmake/Dependencies.cmake)
include(cmake/DefaultKokkos.cmake)

# -O2 builds sooner than -O3. GCC 12 sees faults in std::variant that are not there.
add_compile_options(-Wall -Wextra -fno-semantic-interposition $<$<CONFIG:Release>:-O2>
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# Compiles the sources of each folder as one file. Apart, they would each parse the same headers and
# instantiate the same templates, which is most of their work.
function(pk2cpp_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PK2CPP_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# The library pk2cpp_LAYER: every source in the folder LAYER, linked to the remaining arguments.
function(pk2cpp_add_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(driver/main|cpp/plugin/[^/]*)\\.cpp$")
  add_library(pk2cpp_${layer} STATIC ${sources})
  target_include_directories(pk2cpp_${layer} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(pk2cpp_${layer} PUBLIC ${ARGN})
  pk2cpp_compile_by_folder(pk2cpp_${layer})
endfunction()

pk2cpp_add_layer(ir pk2cpp_fmt utf8proc)
pk2cpp_add_layer(frontend pk2cpp_ir pk2cpp_tree_sitter_python)
pk2cpp_add_layer(codegen pk2cpp_ir)
pk2cpp_add_layer(runtime pk2cpp_fmt xxhash Threads::Threads)
pk2cpp_add_layer(driver pk2cpp_frontend pk2cpp_codegen pk2cpp_runtime ${CMAKE_DL_LIBS})

set(recipes frontend/dialects/numpy/whole/recipes.py)
file(READ ${recipes} RECIPES)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
file(CONFIGURE OUTPUT embedded/${recipes}.inc CONTENT "R\"python(@RECIPES@)python\"" @ONLY)
target_include_directories(pk2cpp_frontend PRIVATE ${PROJECT_BINARY_DIR}/embedded)

# The probe is compiled in, so that the tool needs nothing beside it but the support headers.
file(READ cmake/probe/CMakeLists.txt PROBE_PROJECT)
file(READ cmake/probe/probe.cmake PROBE_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             cmake/probe/CMakeLists.txt cmake/probe/probe.cmake pyproject.toml)
configure_file(cmake/build_info.cpp.in build_info.cpp @ONLY)
target_sources(pk2cpp_runtime PRIVATE ${PROJECT_BINARY_DIR}/build_info.cpp)

# The build tree has the layout of an installation: bin/, include/ and lib/.
add_executable(pk2cpp driver/main.cpp)
target_link_libraries(pk2cpp PRIVATE pk2cpp_driver)
set_target_properties(pk2cpp PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)

file(GLOB_RECURSE support_headers CONFIGURE_DEPENDS runtime/include/*)
file(CONFIGURE OUTPUT support_headers.list CONTENT "${support_headers}")  # Notices a removal.
add_custom_command(
  OUTPUT support_headers.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf include
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/runtime/include include
  COMMAND ${CMAKE_COMMAND} -E touch support_headers.stamp
  DEPENDS ${support_headers} ${PROJECT_BINARY_DIR}/support_headers.list
  COMMENT "Copying the support headers"
  VERBATIM)
add_custom_target(pk2cpp_support_headers DEPENDS support_headers.stamp)
add_dependencies(pk2cpp pk2cpp_support_headers)

include(cmake/ClangPlugin.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/package/pk2cppFunctions.cmake)
  _pk2cpp_register(pk2cpp ${PROJECT_BINARY_DIR} "${DEFAULT_KOKKOS}")
  return()
endif()

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/pk2cpp)
configure_file(cmake/package/pk2cppConfig.cmake.in ${package}/pk2cppConfig.cmake @ONLY)
configure_file(cmake/package/pk2cppFunctions.cmake ${package}/pk2cppFunctions.cmake COPYONLY)
write_basic_package_version_file(${package}/pk2cppConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

if(NOT PK2CPP_FUZZ)
  include(cmake/PythonModule.cmake)
endif()

install(TARGETS pk2cpp RUNTIME DESTINATION bin)
install(DIRECTORY runtime/include/ DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)
include(cmake/Licences.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
