# Chooses the Kokkos that pk2cpp uses when Kokkos_ROOT is not set at run time. DEFAULT_KOKKOS is
# its folder, or empty for the embedded one. The translator itself does not link to Kokkos.

set(DEFAULT_KOKKOS "")

# Sets `command` to the one that installs the embedded Kokkos in `prefix`, if its sources are here.
function(pk2cpp_embedded_kokkos_command command prefix)
  pk2cpp_source_package(sources pykokkos-base 0.0.7)
  if(EXISTS ${sources})
    set(${command} ${CMAKE_COMMAND} -DSOURCES=${sources}/external/kokkos -DPREFIX=${prefix}
        -DCOMPILER=${CMAKE_CXX_COMPILER} -DKEEP_DIR=${PK2CPP_KEEP_DIR}
        -DGENERATOR=${CMAKE_GENERATOR} -DMAKE=${CMAKE_MAKE_PROGRAM}
        -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_kokkos.cmake PARENT_SCOPE)
  endif()
endfunction()

# Within another project, the Kokkos is chosen when a target first needs one.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(Kokkos_ROOT "$ENV{Kokkos_ROOT}" CACHE PATH "The default Kokkos; empty builds the embedded one")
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
  return()
endif()

set(embedded ${PROJECT_BINARY_DIR}/lib/pk2cpp/kokkos)
pk2cpp_embedded_kokkos_command(install_kokkos ${embedded})
if(install_kokkos)
  add_custom_command(OUTPUT kokkos.stamp COMMAND ${install_kokkos}
                     COMMAND ${CMAKE_COMMAND} -E touch kokkos.stamp
                     DEPENDS cmake/embedded_kokkos.cmake COMMENT "Building Kokkos" VERBATIM)
  add_custom_target(embedded_kokkos ALL DEPENDS kokkos.stamp)
  # Without the dot, a link into PK2CPP_KEEP_DIR would be installed as a link.
  install(DIRECTORY ${embedded}/. DESTINATION lib/pk2cpp/kokkos USE_SOURCE_PERMISSIONS)
else()
  find_path(DEFAULT_KOKKOS KokkosConfig.cmake PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH
            ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES ${kokkos_configs} NO_DEFAULT_PATH NO_CACHE)
  pk2cpp_require(DEFAULT_KOKKOS Kokkos "pass -DKokkos_ROOT=PREFIX")
endif()
