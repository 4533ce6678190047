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
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I${root} ${plugin} --${kind}_out=${TRACKD_GENERATED_DIR} ${inputs}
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

list(FILTER api INCLUDE REGEX "_service\\.proto$")
trackd_protoc(trackd_stubs grpc ${CMAKE_CURRENT_SOURCE_DIR} ${api})
target_link_libraries(trackd_stubs PUBLIC trackd_messages gRPC::grpc++)
# The stubs only pass calls on, and take long to optimise.
target_compile_options(trackd_stubs PRIVATE -O1)

trackd_library(trackd_codec codec trackd_messages trackd_track OpenSSL::Crypto)
trackd_library(trackd_queries queries trackd_codec trackd_sim)
