# Each suite of TRACKD_TEST_SUITES is a target and a CTest label: core_tests, server_tests and so on.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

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
  trackd_optimize_lightly(-Og ${name})
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 900 LABELS ${name})
endfunction()

if(TRACKD_TEST_SUITES MATCHES "core|server|e2e|bench")
  find_package(GTest CONFIG REQUIRED)
  include(GoogleTest)
  if(NOT TARGET trackd_tyre_car)
    add_subdirectory(${PROJECT_SOURCE_DIR}/client/trackbot/tyre_car tyre_car)
  endif()
  trackd_library(trackd_test_support support trackd_formats trackd_trace trackd_optimize
                 trackd_sim trackd_lidar trackd_tyre_car GTest::gtest)
endif()
if(TRACKD_TEST_SUITES MATCHES "server|e2e|bench")
  trackd_library(trackd_test_database support/database trackd_test_support trackd_posix)
endif()
if(TRACKD_TEST_SUITES MATCHES "e2e|bench")
  # The programs use no generated stubs, but other people's clients do.
  trackd_protoc(trackd_stubs grpc ${PROJECT_SOURCE_DIR}/proto trackd/v1/drive_service.proto)
  target_link_libraries(trackd_stubs PUBLIC trackd_messages gRPC::grpc++)
endif()
if(TRACKD_TEST_SUITES MATCHES "e2e|deploy")
  # The system's own interpreter is the one that has its packages.
  find_program(TRACKD_PYTHON python3 HINTS /usr/bin REQUIRED)
endif()

if(core IN_LIST TRACKD_TEST_SUITES)
  trackd_tests(core_tests FOLDERS core)
endif()

if(server IN_LIST TRACKD_TEST_SUITES)
  # These link no gRPC, so that ThreadSanitizer can judge them.
  trackd_tests(server_tests FOLDERS proto server
               LIBRARIES trackd_queries trackd_session trackd_access trackd_http_protocol trackd_postgres
                         trackd_import_worker trackd_test_database)
  add_library(tsan_support OBJECT EXCLUDE_FROM_ALL support/tsan/instrumented.cc)
  target_link_libraries(tsan_support PRIVATE absl::synchronization)
  if(TRACKD_SANITIZE STREQUAL thread)
    target_link_libraries(server_tests PRIVATE tsan_support)
  endif()
endif()

if(e2e IN_LIST TRACKD_TEST_SUITES)
  # Debian's has no CMake package, and conda-forge's has nothing else.
  pkg_check_modules(httplib_pc QUIET IMPORTED_TARGET cpp-httplib)
  if(httplib_pc_FOUND)
    add_library(httplib::httplib ALIAS PkgConfig::httplib_pc)
  else()
    find_package(httplib CONFIG REQUIRED)
  endif()

  # Health and reflection are called through stubs made from gRPC's own definitions.
  find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
  set(standard_protos grpc/health/v1/health.proto grpc/reflection/v1alpha/reflection.proto)
  trackd_protoc(standard_messages cpp ${GRPC_PROTO_DIR} ${standard_protos})
  trackd_protoc(standard_stubs grpc ${GRPC_PROTO_DIR} ${standard_protos})
  target_link_libraries(standard_stubs PUBLIC standard_messages gRPC::grpc++)
  trackd_optimize_lightly(-Og standard_messages standard_stubs)

  # A physics engine that is not ours, whose ray-cast vehicle judges the driver.
  find_package(Bullet MODULE REQUIRED)

  trackd_tests(e2e_tests FOLDERS e2e client
               LIBRARIES trackd_bot trackd_session trackd_stubs standard_stubs httplib::httplib OpenSSL::SSL
                         trackd_test_database ${BULLET_LIBRARIES})
  target_include_directories(e2e_tests SYSTEM PRIVATE ${BULLET_INCLUDE_DIRS})
  add_dependencies(e2e_tests trackd trackctl trackbot python_package)
  target_compile_definitions(e2e_tests PRIVATE TRACKD_EDITOR=$<BOOL:${TRACKD_EDITOR}>)

  add_test(NAME Python COMMAND ${TRACKD_PYTHON} -B -m pytest -q -p no:cacheprovider
                               ${CMAKE_CURRENT_SOURCE_DIR}/client/python)
  set_tests_properties(
    Python PROPERTIES TIMEOUT 900 LABELS e2e_tests ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                      ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
  # A sanitized library cannot be loaded into .NET or Mono.
  if(NOT TRACKD_SANITIZE)
    add_test(NAME CSharp COMMAND ${TRACKD_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                 ${CMAKE_CURRENT_SOURCE_DIR}/client/csharp)
    set_tests_properties(CSharp PROPERTIES TIMEOUT 900 LABELS e2e_tests FIXTURES_REQUIRED recorded_race
                                           ENVIRONMENT TRACKD_BUILD=${PROJECT_BINARY_DIR})
  endif()
endif()

if(editor IN_LIST TRACKD_TEST_SUITES AND TRACKD_EDITOR)
  add_custom_target(editor_tests)
  add_dependencies(editor_tests trackd trackctl trackbot)
  set(web ${PROJECT_SOURCE_DIR}/client/web)
  file(GLOB files CONFIGURE_DEPENDS ${web}/tests/*.test.ts)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME Editor.${name} COMMAND ${web}/node_modules/.bin/tsx ${file} WORKING_DIRECTORY ${web})
    set_tests_properties(
      Editor.${name} PROPERTIES TIMEOUT 900 LABELS editor_tests
                                ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
  endforeach()
endif()

# Sanitized programs are neither installed nor deployed.
if(deploy IN_LIST TRACKD_TEST_SUITES AND NOT TRACKD_SANITIZE)
  add_subdirectory(deploy)
endif()

# The rest is built only when it is asked for by name. Lint parses it, so it keeps compiling.
if(bench IN_LIST TRACKD_TEST_SUITES)
  file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cc)
  add_executable(trackd_bench EXCLUDE_FROM_ALL ${bench_sources} e2e/support/programs.cc)
  target_link_libraries(trackd_bench PRIVATE trackd_test_database trackd_bot trackd_store trackd_stubs)
  add_executable(trackd_floor EXCLUDE_FROM_ALL bench/floor/main.cc)
  target_link_libraries(trackd_floor PRIVATE trackd_stubs)
  set_property(TARGET trackd_floor PROPERTY RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_dependencies(trackd_bench trackd trackd_floor python_package)
endif()

if(fuzz IN_LIST TRACKD_TEST_SUITES)
  add_executable(trackd_fuzz EXCLUDE_FROM_ALL fuzz/parsers_fuzz.cc)
  target_link_libraries(trackd_fuzz PRIVATE trackd_validate trackd_import_worker)
  target_link_options(trackd_fuzz PRIVATE -fsanitize=fuzzer)
endif()

add_subdirectory(c)
