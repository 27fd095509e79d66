# The tests of the support headers, compiled as generated code is. run.cmake gives the flags.
cmake_minimum_required(VERSION 3.22)
project(support_tests CXX)

find_package(GTest CONFIG REQUIRED)
get_filename_component(root ../.. ABSOLUTE)
file(GLOB sources CONFIGURE_DEPENDS ${root}/tests/support/*.cpp)
separate_arguments(KOKKOS_CXXFLAGS UNIX_COMMAND "${KOKKOS_CXXFLAGS}")
separate_arguments(KOKKOS_LDFLAGS UNIX_COMMAND "${KOKKOS_LDFLAGS}")

add_executable(support_test ${sources})
target_include_directories(support_test PRIVATE ${root}/runtime/include ${root})
list(JOIN KOKKOS_CXXFLAGS "\" \"" quoted)  # As one group, or CMake would drop a repeated -isystem.
target_compile_options(support_test PRIVATE "SHELL:\"${quoted}\"" -Wall -Wextra)
target_link_libraries(support_test PRIVATE GTest::gmock_main ${KOKKOS_LDFLAGS})
