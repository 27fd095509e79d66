# The source packages that are built with pk2cpp, each pinned by its SHA-256.

set(deps ${PROJECT_BINARY_DIR}/deps)
if(PK2CPP_KEEP_DIR)
  set(deps ${PK2CPP_KEEP_DIR}/deps)
endif()
set(PK2CPP_SOURCES_DIR ${deps}
    CACHE PATH "The folder of unpacked source packages (see docs/install.md)")

# Sets `folder` to where the package is unpacked. With PK2CPP_FETCH, pip fetches it if it is not.
function(pk2cpp_source_package folder name version)
  set(tree-sitter-0.25.2 fe43c158555da46723b28b52e058ad444195afd1db3ca7720c59a254544e9c20)
  set(tree_sitter_python-0.25.0 b13e090f725f5b9c86aa455a268553c65cadf325471ad5b65cd29cac8a1a68ac)
  set(tree_sitter_python-0.23.6 354bfa0a2f9217431764a631516f85173e9711af2c13dbd796a8815acfe505d9)
  set(pykokkos-base-0.0.7 6339daced1e81a2748f381847d8717cd77d824407da3c263b9491b5630c642b0)

  set(package ${name}-${version})
  set(${folder} ${PK2CPP_SOURCES_DIR}/${package} PARENT_SCOPE)
  if(NOT PK2CPP_FETCH OR EXISTS ${PK2CPP_SOURCES_DIR}/${package})
    return()
  endif()
  # Builds may share the folder.
  file(LOCK ${PK2CPP_SOURCES_DIR} DIRECTORY GUARD FUNCTION)
  if(EXISTS ${PK2CPP_SOURCES_DIR}/${package})
    return()
  endif()

  message(NOTICE "Fetching ${name} ${version}")
  find_package(Python REQUIRED QUIET COMPONENTS Interpreter)
  set(download ${PK2CPP_SOURCES_DIR}/download)
  file(REMOVE_RECURSE ${download})
  file(WRITE ${download}/requirement.txt "${name}==${version} --hash=sha256:${${package}}\n")
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check
            --require-hashes --no-deps --no-binary ${name} -r requirement.txt
    WORKING_DIRECTORY ${download} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch ${name} ${version}. To build without a network, "
                        "unpack its source package as ${PK2CPP_SOURCES_DIR}/${package}.")
  endif()
  file(GLOB archive ${download}/*.tar.gz)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${download})
  file(RENAME ${download}/${package} ${PK2CPP_SOURCES_DIR}/${package})
  file(REMOVE_RECURSE ${download})
endfunction()
