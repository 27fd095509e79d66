# C++ programs whose kernels are written in Python. From the root of pk2cpp:
#
#   cmake -S examples -B build/examples -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$PWD/build
#   cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(pk2cpp_examples CXX)

find_package(pk2cpp REQUIRED)

add_executable(view_layouts view_layouts/main.cpp)
pk2cpp_add_kernels(view_layouts SOURCES view_layouts/view_layouts.py)

add_executable(gram_schmidt gram_schmidt/main.cpp)
pk2cpp_add_kernels(gram_schmidt SOURCES gram_schmidt/gram_schmidt.py)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(gram_schmidt_benchmark gram_schmidt/benchmark.cpp)
  pk2cpp_add_kernels(gram_schmidt_benchmark SOURCES gram_schmidt/gram_schmidt.py)
  target_link_libraries(gram_schmidt_benchmark PRIVATE benchmark::benchmark)
else()
  message(STATUS "Without Google Benchmark, gram_schmidt_benchmark is left out")
endif()
