# Installs the notices of the libraries that are linked into pk2cpp. Kokkos has its own in its folder.

# Takes the first of the candidates that exists. A system's shared library needs none.
function(pk2cpp_install_notice name)
  foreach(candidate IN LISTS ARGN)
    if(EXISTS ${candidate})
      file(REAL_PATH ${candidate} notice)
      install(FILES ${notice} DESTINATION share/licenses/pk2cpp RENAME ${name}.txt)
      return()
    endif()
  endforeach()
endfunction()

pk2cpp_source_package(parser tree-sitter 0.25.2)
pk2cpp_install_notice(tree-sitter ${parser}/LICENSE)
pk2cpp_install_notice(icu ${parser}/tree_sitter/core/lib/src/unicode/LICENSE)
pk2cpp_source_package(python_grammar tree_sitter_python 0.25.0)
pk2cpp_install_notice(tree-sitter-python ${python_grammar}/LICENSE)

foreach(name fmt utf8proc xxhash)
  file(GLOB notices /usr/share/licenses/${name}*/LICEN*)
  pk2cpp_install_notice(${name} /usr/share/doc/lib${name}-dev/copyright ${notices})
endforeach()

if(nanobind_FOUND)
  file(GLOB notices ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  pk2cpp_install_notice(nanobind ${notices})
  # This one's notice is only in the comment that opens each of its headers.
  file(READ ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h header LIMIT 4000)
  string(REGEX REPLACE "\\*/.*" "*/\n" notice "${header}")
  file(WRITE ${PROJECT_BINARY_DIR}/robin-map.txt "${notice}")
  pk2cpp_install_notice(robin-map ${PROJECT_BINARY_DIR}/robin-map.txt)
endif()
