# Builds the Kokkos in SOURCES with COMPILER, GENERATOR and MAKE, and installs it in PREFIX. With
# KEEP_DIR, it is built once, there, and PREFIX is a link to it.
cmake_minimum_required(VERSION 3.22)

function(run_cmake)
  execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN}
                  OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "The embedded Kokkos does not build:\n${log}")
  endif()
endfunction()

function(install_kokkos prefix)
  set(build ${prefix}-build)
  file(REMOVE_RECURSE ${prefix} ${build})
  run_cmake(-Wno-dev -S ${SOURCES} -B ${build} -G ${GENERATOR} -DCMAKE_MAKE_PROGRAM=${MAKE}
            -DCMAKE_BUILD_TYPE=Release
            -DCMAKE_CXX_COMPILER=${COMPILER}
            "-DCMAKE_CXX_FLAGS=-include cstdint"  # This Kokkos predates GCC 13's leaner headers.
            -DCMAKE_CXX_STANDARD=17
            -DCMAKE_INSTALL_LIBDIR=lib
            -DCMAKE_INSTALL_PREFIX=${prefix}
            -DCMAKE_POSITION_INDEPENDENT_CODE=ON
            -DKokkos_ENABLE_OPENMP=ON
            -DKokkos_ENABLE_SERIAL=ON)
  run_cmake(--build ${build} --config Release --target install)
  file(REMOVE_RECURSE ${build})
  file(COPY_FILE ${SOURCES}/LICENSE ${prefix}/LICENSE)  # Last, so it marks a whole installation.
endfunction()

if(NOT KEEP_DIR)
  install_kokkos(${PREFIX})
  return()
endif()

file(READ ${CMAKE_CURRENT_LIST_FILE} recipe)
execute_process(COMMAND ${COMPILER} --version OUTPUT_VARIABLE release)
string(MD5 key "${recipe} ${SOURCES} ${COMPILER} ${release}")
set(kept ${KEEP_DIR}/kokkos-${key})
file(LOCK ${kept}.lock)
if(NOT EXISTS ${kept}/LICENSE)
  install_kokkos(${kept})
endif()
cmake_path(GET PREFIX PARENT_PATH parent)
file(MAKE_DIRECTORY ${parent})
file(REMOVE_RECURSE ${PREFIX})
file(CREATE_LINK ${kept} ${PREFIX} SYMBOLIC)
