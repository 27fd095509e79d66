# Chooses the Kokkos that pk2cpp uses when Kokkos_ROOT is not set at run time. DEFAULT_KOKKOS is
# its folder, or empty for the embedded one. The translator itself does not link to Kokkos.

set(Kokkos_ROOT "$ENV{Kokkos_ROOT}" CACHE PATH "The default Kokkos; empty builds the embedded one")
set(kokkos_sources ${PK2CPP_SOURCES_DIR}/pykokkos-base-0.0.7/external/kokkos)
set(kokkos_configs lib/cmake/Kokkos lib64/cmake/Kokkos lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos
                   lib/CMake/Kokkos share/cmake/Kokkos)

if(Kokkos_ROOT)
  get_filename_component(DEFAULT_KOKKOS ${Kokkos_ROOT} ABSOLUTE)
  find_path(kokkos_config KokkosConfig.cmake PATHS ${DEFAULT_KOKKOS} PATH_SUFFIXES ${kokkos_configs}
            NO_DEFAULT_PATH NO_CACHE)
  if(NOT kokkos_config)
    message(FATAL_ERROR "Kokkos_ROOT is ${Kokkos_ROOT}, which holds no Kokkos installation. "
                        "Pass -DKokkos_ROOT=PREFIX, or -DKokkos_ROOT= for the embedded Kokkos.")
  endif()
elseif(EXISTS ${kokkos_sources}/CMakeLists.txt)
  set(DEFAULT_KOKKOS "")
  include(ExternalProject)
  ExternalProject_Add(embedded_kokkos
    SOURCE_DIR ${kokkos_sources}
    INSTALL_DIR ${PROJECT_BINARY_DIR}/lib/pk2cpp/kokkos
    CMAKE_ARGS -Wno-dev
               -DCMAKE_BUILD_TYPE=Release
               -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
               "-DCMAKE_CXX_FLAGS=-include cstdint"  # This Kokkos predates GCC 13's leaner headers.
               -DCMAKE_CXX_STANDARD=17
               -DCMAKE_INSTALL_LIBDIR=lib
               -DCMAKE_INSTALL_PREFIX=<INSTALL_DIR>
               -DCMAKE_POSITION_INDEPENDENT_CODE=ON
               -DKokkos_ENABLE_OPENMP=ON
               -DKokkos_ENABLE_SERIAL=ON
    LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pk2cpp DESTINATION lib USE_SOURCE_PERMISSIONS)
  install(FILES ${kokkos_sources}/LICENSE DESTINATION lib/pk2cpp/kokkos)
else()
  find_path(DEFAULT_KOKKOS KokkosConfig.cmake PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH
            ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES ${kokkos_configs} NO_DEFAULT_PATH NO_CACHE)
  require(DEFAULT_KOKKOS Kokkos "pass -DKokkos_ROOT=PREFIX")
endif()
