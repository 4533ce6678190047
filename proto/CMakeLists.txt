set(TRACKD_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
file(MAKE_DIRECTORY ${TRACKD_GENERATED_DIR})
add_custom_target(generated_code)

# trackd_protoc(NAME cpp|grpc ROOT FILE...) makes a library of the code that protoc generates for
# the files, whose paths are relative to ROOT.
function(trackd_protoc name kind root)
  set(suffix pb)
  set(plugin)
  if(kind STREQUAL grpc)
    set(suffix grpc.pb)
    set(plugin --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE inputs)
  list(TRANSFORM ARGN REPLACE "(.*)\\.proto$" "${TRACKD_GENERATED_DIR}/\\1.${suffix}.cc"
       OUTPUT_VARIABLE sources)
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  # Messages that are seldom sent go by reflection, which takes far less code.
  set(compact ${inputs})
  list(FILTER compact INCLUDE REGEX "/((admin|history|plan|session|upload)_service|bulk_edit)\\.proto$")
  set(again)
  if(compact AND kind STREQUAL cpp)
    set(again COMMAND protobuf::protoc -I${root} --cpp_out=code_size:${TRACKD_GENERATED_DIR} ${compact})
  endif()
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I${root} ${plugin} --${kind}_out=${TRACKD_GENERATED_DIR} ${inputs}
    ${again}
    DEPENDS ${inputs})
  add_custom_target(${name}_code DEPENDS ${sources})
  add_dependencies(generated_code ${name}_code)
  add_library(${name} STATIC ${sources})
  add_dependencies(${name} ${name}_code)
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${TRACKD_GENERATED_DIR}>)
  target_compile_options(${name} PRIVATE -w)
  set_property(TARGET ${name} PROPERTY TRACKD_GENERATED ON)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
  if(Protobuf_VERSION VERSION_LESS 4)
    # Every generated file has two static tables of the same names.
    set_target_properties(
      ${name} PROPERTIES UNITY_BUILD_UNIQUE_ID TRACKD_FILE_ID UNITY_BUILD_CODE_BEFORE_INCLUDE
                         "#include \"${PROJECT_SOURCE_DIR}/proto/unique_table_names.h\"")
  else()
    set_property(TARGET ${name} PROPERTY UNITY_BUILD OFF)
  endif()
endfunction()

file(GLOB api CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} trackd/v1/*.proto)
trackd_protoc(trackd_messages cpp ${CMAKE_CURRENT_SOURCE_DIR} ${api} car_state.proto rich_status.proto)
trackd_optimize_lightly(-O1 trackd_messages)

trackd_library(trackd_codec codec trackd_messages trackd_track OpenSSL::Crypto)
trackd_library(trackd_queries queries trackd_codec trackd_sim trackd_world)

# The headers that nearly every library outside core parses are parsed once.
target_precompile_headers(
  trackd_codec PRIVATE <algorithm> <atomic> <chrono> <deque> <filesystem> <functional> <map> <mutex>
  <optional> <set> <span> <thread> <variant> <fmt/core.h> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
  <absl/strings/str_join.h> <absl/strings/str_split.h> <absl/synchronization/mutex.h>
  <trackd/v1/drive_service.pb.h> <trackd/v1/track_service.pb.h> <trackd/v1/watch_service.pb.h>)
function(trackd_use_precompiled_messages)
  foreach(name IN LISTS ARGN)
    target_precompile_headers(${name} REUSE_FROM trackd_codec)
  endforeach()
endfunction()
trackd_use_precompiled_messages(trackd_queries)
