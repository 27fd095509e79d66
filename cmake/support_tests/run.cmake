# Builds and runs tests/support with the toolchain that PK2CPP finds, in a folder under WORK_DIR.
cmake_minimum_required(VERSION 3.22)

foreach(item cxx cxxflags ldflags)
  execute_process(COMMAND ${PK2CPP} config --${item} OUTPUT_VARIABLE ${item}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
separate_arguments(cxx UNIX_COMMAND "${cxx}")
string(MD5 toolchain "${cxx} ${cxxflags} ${ldflags}")
set(build ${WORK_DIR}/${toolchain})

if(NOT DEFINED ENV{OMP_NUM_THREADS})
  set(ENV{OMP_NUM_THREADS} 2)
endif()
execute_process(
  COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${build} -G ${GENERATOR}
          "-DCMAKE_CXX_COMPILER=${cxx}" "-DKOKKOS_CXXFLAGS=${cxxflags}"
          "-DKOKKOS_LDFLAGS=${ldflags}" -DGTest_DIR=${GTest_DIR}
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} --parallel 2 COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${build}/support_test COMMAND_ERROR_IS_FATAL ANY)
