find_package(GTest CONFIG REQUIRED)
# Debian's has no CMake package, and conda-forge's has nothing else.
pkg_check_modules(httplib_pc QUIET IMPORTED_TARGET cpp-httplib)
if(httplib_pc_FOUND)
  add_library(httplib::httplib ALIAS PkgConfig::httplib_pc)
else()
  find_package(httplib CONFIG REQUIRED)
endif()
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

trackd_library(trackd_test_support support trackd_formats trackd_plan trackd_traffic GTest::gtest)

# trackd_tests(NAME FOLDERS folder... LIBRARIES library...)
function(trackd_tests name)
  cmake_parse_arguments(arg "" "" "FOLDERS;LIBRARIES" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cc)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name} ${sources})
  set_property(TARGET ${name} PROPERTY UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
  target_link_libraries(${name} PRIVATE trackd_test_support GTest::gmock GTest::gtest_main ${arg_LIBRARIES})
  # Optimising test code takes longer than it saves.
  target_compile_options(${name} PRIVATE -Og)
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 900 LABELS ${name})
endfunction()

trackd_tests(core_tests FOLDERS core LIBRARIES trackd_formats)
# These link no gRPC, so that ThreadSanitizer can judge them.
trackd_tests(server_tests FOLDERS proto server
             LIBRARIES trackd_session trackd_access trackd_http_protocol trackd_postgres)
if(TRACKD_SANITIZE STREQUAL thread)
  target_sources(server_tests PRIVATE support/tsan/instrumented.cc)
endif()
# Built always, so that it is linted and keeps compiling.
add_library(tsan_support OBJECT support/tsan/instrumented.cc)
target_link_libraries(tsan_support PRIVATE absl::synchronization)

# Health and reflection are called through stubs made from gRPC's own definitions.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
set(standard_protos grpc/health/v1/health.proto grpc/reflection/v1alpha/reflection.proto)
trackd_protoc(standard_messages cpp ${GRPC_PROTO_DIR} ${standard_protos})
trackd_protoc(standard_stubs grpc ${GRPC_PROTO_DIR} ${standard_protos})
target_link_libraries(standard_stubs PUBLIC standard_messages gRPC::grpc++)
target_compile_options(standard_messages PRIVATE -O0)
target_compile_options(standard_stubs PRIVATE -O0)

trackd_tests(e2e_tests FOLDERS e2e client
             LIBRARIES trackd_bot trackd_formats trackd_session standard_stubs httplib::httplib
                       OpenSSL::SSL)
add_dependencies(e2e_tests trackd trackctl trackbot)
target_compile_definitions(e2e_tests PRIVATE TRACKD_EDITOR=$<BOOL:${TRACKD_EDITOR}>)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cc)
add_executable(trackd_bench ${bench_sources} e2e/support/programs.cc)
target_link_libraries(trackd_bench PRIVATE trackd_test_support trackd_bot trackd_formats trackd_store)
add_executable(trackd_floor bench/floor/main.cc)
target_link_libraries(trackd_floor PRIVATE trackd_stubs)
set_property(TARGET trackd_floor PROPERTY RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(trackd_bench trackd trackd_floor)

# The system's own interpreter is the one that has its packages.
find_program(TRACKD_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME Python COMMAND ${TRACKD_PYTHON} -B -m pytest -q -p no:cacheprovider
                             ${CMAKE_CURRENT_SOURCE_DIR}/client/python)
set_tests_properties(
  Python PROPERTIES TIMEOUT 900 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)

# Built always, so that it is linted and keeps compiling. `./run fuzz` links it with libFuzzer.
add_library(fuzz_targets OBJECT fuzz/parsers_fuzz.cc)
target_link_libraries(fuzz_targets PUBLIC trackd_formats)
if(TRACKD_SANITIZE MATCHES fuzzer)
  add_executable(trackd_fuzz ${PROJECT_SOURCE_DIR}/server/import/worker/completeness.cc)
  target_link_libraries(trackd_fuzz PRIVATE fuzz_targets)
  target_link_options(trackd_fuzz PRIVATE -fsanitize=fuzzer)
endif()
