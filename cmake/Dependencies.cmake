# Finds the libraries that pk2cpp uses. Nothing is downloaded here: that is the job of scripts/setup.
# The translator links them statically where it can, so that it runs on machines that lack them.

set(PK2CPP_SOURCES_DIR ${PROJECT_BINARY_DIR}/deps
    CACHE PATH "The folder of unpacked source packages (see docs/install.md)")

function(require found what remedy)
  if(NOT ${found})
    message(FATAL_ERROR "${what} was not found. Run scripts/setup, or ${remedy}.")
  endif()
endfunction()

# Defines the target `name` if the library and its header are installed.
function(import_library name header library)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY NAMES lib${library}.a ${library})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                             INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    set(${name}_FOUND TRUE PARENT_SCOPE)
  endif()
endfunction()

find_package(Threads REQUIRED)

find_package(fmt 8 QUIET)
require(fmt_FOUND "fmt 8 or later" "install libfmt-dev")

import_library(utf8proc utf8proc.h utf8proc)
require(utf8proc_FOUND utf8proc "install libutf8proc-dev")

import_library(xxhash xxhash.h xxhash)
require(xxhash_FOUND xxHash "install libxxhash-dev")

if(BUILD_TESTING)
  find_package(GTest CONFIG QUIET)
  require(GTest_FOUND GoogleTest "install libgtest-dev and libgmock-dev, or pass -DBUILD_TESTING=OFF")
endif()

set(core ${PK2CPP_SOURCES_DIR}/tree-sitter-0.25.2/tree_sitter/core/lib)
if(EXISTS ${core}/src/lib.c)
  add_library(tree_sitter STATIC ${core}/src/lib.c)
  target_include_directories(tree_sitter SYSTEM PUBLIC ${core}/include PRIVATE ${core}/src)
else()
  import_library(tree_sitter tree_sitter/api.h tree-sitter)
  if(tree_sitter_FOUND)
    # The grammar needs ABI 15, which came with 0.25.
    file(STRINGS ${tree_sitter_INCLUDE_DIR}/tree_sitter/api.h recent_tree_sitter
         REGEX "define TREE_SITTER_LANGUAGE_VERSION (1[5-9]|[2-9][0-9])")
  endif()
  require(recent_tree_sitter "tree-sitter 0.25 or later"
          "install it, or unpack its source package in ${PK2CPP_SOURCES_DIR}")
endif()

# The source package of 0.25.0 omits the scanner, so that file comes from 0.23.6.
set(grammar ${PK2CPP_SOURCES_DIR}/tree_sitter_python-0.25.0/src)
set(scanner ${PK2CPP_SOURCES_DIR}/tree_sitter_python-0.23.6/src/scanner.c)
if(EXISTS ${grammar}/parser.c AND EXISTS ${scanner})
  add_library(tree_sitter_python STATIC ${grammar}/parser.c ${scanner})
  target_include_directories(tree_sitter_python PRIVATE ${grammar})
else()
  import_library(tree_sitter_python tree_sitter/tree-sitter-python.h tree-sitter-python)
  require(tree_sitter_python_FOUND "tree-sitter-python 0.25"
          "install it, or unpack its source packages 0.25.0 and 0.23.6 in ${PK2CPP_SOURCES_DIR}")
endif()
target_link_libraries(tree_sitter_python INTERFACE tree_sitter)
