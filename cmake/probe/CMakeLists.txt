# The smallest user of Kokkos. It is configured and never built; probe.cmake reads off its flags.
cmake_minimum_required(VERSION 3.19)
project(probe CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kokkos REQUIRED CONFIG)

# Stating the standard makes CMake name it even where it is the compiler's default.
set(CMAKE_CXX_STANDARD 17)
file(WRITE "${PROJECT_BINARY_DIR}/probe.cpp" "")
add_executable(probe "${PROJECT_BINARY_DIR}/probe.cpp")
if(TARGET Kokkos::kokkos)
  target_link_libraries(probe Kokkos::kokkos)
else()  # An older Kokkos, installed as a part of Trilinos.
  target_include_directories(probe SYSTEM PRIVATE ${Kokkos_INCLUDE_DIRS})
  target_link_libraries(probe ${Kokkos_LIBRARIES})
  if(Kokkos_ENABLE_OPENMP)
    find_package(OpenMP REQUIRED)
    target_link_libraries(probe OpenMP::OpenMP_CXX)
  endif()
endif()

file(WRITE "${PROJECT_BINARY_DIR}/facts"
     "compiler_id ${CMAKE_CXX_COMPILER_ID}\ncompiler_version ${CMAKE_CXX_COMPILER_VERSION}\n")
