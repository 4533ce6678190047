cmake_minimum_required(VERSION 3.22)
project(trackd VERSION 0.1.0 LANGUAGES C CXX)

option(TRACKD_CORE_ONLY "Build core alone, which needs no gRPC, Protobuf, Assimp or database" OFF)
option(TRACKD_LIBRARY_ONLY "Build libtrackd alone, which needs only Abseil and fmt" OFF)
option(TRACKD_LIVE_LINK "Also build libtrackd_live, which can follow a server's session" OFF)
option(TRACKD_EDITOR "Build the browser editor into trackd, which needs Node.js" ON)
option(TRACKD_WERROR "Treat compiler warnings as errors" OFF)

set(TRACKD_TEST_SUITES "" CACHE STRING "Any of core, server, e2e, editor, deploy, bench, fuzz and torcs")
set(TRACKD_SOURCES_DIR ${PROJECT_BINARY_DIR}/sources CACHE PATH
    "A folder with the sources of Abseil and fmt, in abseil and fmt, to build into libtrackd")
set(TRACKD_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")

if(TRACKD_LIVE_LINK AND (TRACKD_LIBRARY_ONLY OR TRACKD_CORE_ONLY))
  message(FATAL_ERROR "TRACKD_LIVE_LINK needs the whole build, with gRPC.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a small file's time goes to parsing Abseil and Protobuf, so a folder is compiled as one file.
option(CMAKE_UNITY_BUILD "Compile each folder as one translation unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Clang refuses a precompiled header wherever flags differ, and it would hide a missing #include.
if(NOT CMAKE_UNITY_BUILD OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(MSVC)
  # /fp:precise fuses no multiply-add. The warnings are about narrowing, and GCC's attributes.
  add_compile_options(/fp:precise /permissive- /Zc:preprocessor /Zc:__cplusplus /utf-8 /bigobj /W3
                      /wd4244 /wd4267 /wd5030 $<$<BOOL:${TRACKD_WERROR}>:/WX>)
else()
  # Fused multiply-adds would make one track's derived values differ from processor to processor.
  add_compile_options(-ffp-contract=off -fno-math-errno)
  # Designated initialisers leave the other fields to their defaults on purpose.
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                      $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety> $<$<BOOL:${TRACKD_WERROR}>:-Werror>)
  # Paths in __FILE__ are the project's own, so that checkouts in different folders share a cache.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  # GCC takes the files of a unity build for headers, and would warn otherwise than without it.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage;-Wunused-const-variable=2>")
  # GCC would spend an eighth of its time collecting garbage. This lets it use 1 GB first.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)
endif()
if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
endif()

if(TRACKD_SANITIZE)
  # Generated code is left as it is, like the libraries that it belongs with. The vptr check opens
  # a pipe, which the import worker may not.
  set(sanitize -O1 -g1 -fsanitize=${TRACKD_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all)
  if(TRACKD_SANITIZE STREQUAL thread)
    # Protobuf's headers would change its classes' layout, which its library does not know of.
    list(APPEND sanitize -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
  endif()
  add_compile_options("$<$<NOT:$<BOOL:$<TARGET_PROPERTY:TRACKD_GENERATED>>>:${sanitize}>")
  add_link_options(-fsanitize=${TRACKD_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(client/c/dependencies.cmake)
if(NOT TRACKD_LIBRARY_ONLY)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(pugixml CONFIG REQUIRED)
  find_package(ICU REQUIRED COMPONENTS uc)
  find_package(ZLIB REQUIRED)
  # Not every system's libzstd has a CMake package.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
  find_package(Eigen3 CONFIG REQUIRED)
  find_package(embree CONFIG REQUIRED)
endif()

# trackd_library(NAME FOLDERS DEPENDENCY...) makes a library of the folders' sources, less main.cc.
# A file may include what is in its own folder, in an earlier one of the list, or in a library that
# this one links. Lint checks that against folders.tsv.
function(trackd_library name folders)
  list(TRANSFORM folders APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  trackd_provide_dependencies(${ARGN})
  target_link_libraries(${name} PUBLIC ${ARGN})
  list(TRANSFORM folders PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  file(APPEND ${PROJECT_BINARY_DIR}/folders.tsv "${name}\t${folders}\t${ARGN}\n")
endfunction()
file(WRITE ${PROJECT_BINARY_DIR}/folders.tsv "")

# trackd_optimize_lightly(LEVEL TARGET...) is for code that only parses flags, prints or passes calls
# on, and takes long to optimise. The linker keeps one copy of each inline function for a whole
# program, so nothing in the server goes below -O1.
function(trackd_optimize_lightly level)
  foreach(name IN LISTS ARGN)
    target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${level}>)
  endforeach()
endfunction()

# For the folders whose code goes into a game's plug-in, which keeps only what it calls and exports
# none of it.
function(trackd_compile_for_plug_ins)
  if(MSVC)
    add_compile_options(/Gy /Gw)
    return()
  endif()
  # GCC would inline less in a unit as large as a folder, which slows the queries by a fifth.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)
  add_compile_options(-fPIC -fvisibility=hidden $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>
                      -ffunction-sections -fdata-sections)
endfunction()

include(GNUInstallDirs)
enable_testing()
add_subdirectory(core)
add_subdirectory(client/c)
if(TRACKD_LIBRARY_ONLY)
  add_subdirectory(deploy/c)
  return()
endif()
if(NOT TRACKD_CORE_ONLY)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(OpenSSL REQUIRED)
  # Debian's Protobuf has no CMake package of its own.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
  endif()
  find_package(gRPC CONFIG REQUIRED)
  # Some libraries ask for this, and all that share a precompiled header must agree on it.
  add_compile_options(-pthread)
  if(TRACKD_LIVE_LINK)
    add_compile_options(-fPIC -fno-semantic-interposition)
  endif()
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
  add_subdirectory(deploy)
  if(TRACKD_TEST_SUITES MATCHES torcs)
    add_subdirectory(tests/torcs)
  endif()
endif()
if(TRACKD_TEST_SUITES)
  add_subdirectory(tests)
endif()
