# Builds the Kokkos in SOURCES with COMPILER, GENERATOR and MAKE, and installs it in PREFIX. The
# licence is installed last, and so marks a whole installation.
cmake_minimum_required(VERSION 3.22)

set(build ${PREFIX}-build)
file(REMOVE_RECURSE ${PREFIX} ${build})

function(run_cmake)
  execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN}
                  OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "The embedded Kokkos does not build:\n${log}")
  endif()
endfunction()

run_cmake(-Wno-dev -S ${SOURCES} -B ${build} -G ${GENERATOR} -DCMAKE_MAKE_PROGRAM=${MAKE}
          -DCMAKE_BUILD_TYPE=Release
          -DCMAKE_CXX_COMPILER=${COMPILER}
          "-DCMAKE_CXX_FLAGS=-include cstdint"  # This Kokkos predates GCC 13's leaner headers.
          -DCMAKE_CXX_STANDARD=17
          -DCMAKE_INSTALL_LIBDIR=lib
          -DCMAKE_INSTALL_PREFIX=${PREFIX}
          -DCMAKE_POSITION_INDEPENDENT_CODE=ON
          -DKokkos_ENABLE_OPENMP=ON
          -DKokkos_ENABLE_SERIAL=ON)
run_cmake(--build ${build} --config Release --target install)
file(REMOVE_RECURSE ${build})
file(COPY_FILE ${SOURCES}/LICENSE ${PREFIX}/LICENSE)
file(TOUCH ${PREFIX}/LICENSE)
