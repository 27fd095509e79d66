# Configures the project in this folder for COMPILER and the Kokkos in Kokkos_DIR, and asks CMake's
# file API for its command lines. The result is build/facts, with one "KEY VALUE" on each line,
# or no such file on failure.
cmake_minimum_required(VERSION 3.19)

set(build "${CMAKE_CURRENT_LIST_DIR}/build")
set(api "${build}/.cmake/api/v1")
file(WRITE "${api}/query/codemodel-v2" "")

# The answer is cached, so it must not depend on settings meant for the user's own projects.
foreach(name CXXFLAGS LDFLAGS CMAKE_BUILD_TYPE CMAKE_COLOR_DIAGNOSTICS CMAKE_GENERATOR
             CMAKE_TOOLCHAIN_FILE)
  unset(ENV{${name}})
endforeach()
find_program(ninja ninja)
if(ninja)
  set(ENV{CMAKE_GENERATOR} Ninja)
endif()
if(HOST_COMPILER)
  set(ENV{NVCC_WRAPPER_DEFAULT_COMPILER} "${HOST_COMPILER}")
endif()

execute_process(
  COMMAND "${CMAKE_COMMAND}" -Wno-dev -S "${CMAKE_CURRENT_LIST_DIR}" -B "${build}"
          "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DKokkos_DIR=${Kokkos_DIR}"
  OUTPUT_QUIET RESULT_VARIABLE failed)
if(failed)
  file(REMOVE "${build}/facts")
  return()  # CMake has said why.
endif()

file(GLOB reply "${api}/reply/target-probe-*.json")
file(READ "${reply}" target)

# Sets `values` to the member `field` of each object in the array that the other arguments lead to.
function(read_array field)
  set(values "")
  string(JSON count ERROR_VARIABLE absent LENGTH "${target}" ${ARGN})
  if(count)
    math(EXPR last "${count} - 1")
    foreach(index RANGE ${last})
      string(JSON value GET "${target}" ${ARGN} ${index} ${field})
      list(APPEND values "${value}")
    endforeach()
  endif()
  set(values "${values}" PARENT_SCOPE)
endfunction()

function(record key)
  foreach(value IN LISTS values)
    file(APPEND "${build}/facts" "${key} ${value}\n")
  endforeach()
endfunction()

read_array(fragment compileGroups 0 compileCommandFragments)
record(compile_flags)
read_array(define compileGroups 0 defines)
record(define)
read_array(path compileGroups 0 includes)
record(include)
read_array(fragment link commandFragments)
record(link_flags)
