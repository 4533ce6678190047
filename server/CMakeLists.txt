find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(assimp CONFIG REQUIRED)
find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)

trackd_library(trackd_posix posix trackd_base absl::time)
trackd_library(trackd_observability observability absl::status absl::synchronization prometheus-cpp::core
               nlohmann_json::nlohmann_json)
trackd_library(trackd_store store trackd_codec trackd_posix SQLite::SQLite3 ZLIB::ZLIB)
trackd_library(trackd_postgres store/postgres trackd_store trackd_observability)
target_link_libraries(trackd_postgres PRIVATE PostgreSQL::PostgreSQL)

trackd_protoc(trackd_mesh_data cpp ${PROJECT_SOURCE_DIR} server/import/mesh_data.proto)
trackd_library(trackd_import import trackd_codec trackd_posix trackd_mesh_data)
trackd_library(trackd_gltf import/gltf trackd_import trackd_formats draco::draco
               meshoptimizer::meshoptimizer)
trackd_library(trackd_import_worker import/worker trackd_gltf trackd_formats assimp::assimp ZLIB::ZLIB)

trackd_library(trackd_session session trackd_world trackd_traffic trackd_store trackd_import trackd_observability)
trackd_library(trackd_access access trackd_store)
trackd_protoc(trackd_health_messages cpp ${PROJECT_SOURCE_DIR} server/rpc/health.proto)
trackd_library(trackd_rpc "rpc;rpc/handlers" trackd_session trackd_access trackd_formats trackd_trace
               trackd_optimize trackd_queries trackd_health_messages
               gRPC::grpc++ gRPC::grpc++_reflection)
if(TARGET absl::log_initialize)
  target_link_libraries(trackd_rpc PRIVATE absl::log_initialize absl::log_sink_registry)
endif()

trackd_library(trackd_http_protocol http/protocol trackd_codec trackd_posix trackd_observability
               Boost::headers OpenSSL::SSL Threads::Threads)
# These leave out the parts of Asio that are slowest to compile, none of which the port uses.
target_compile_definitions(
  trackd_http_protocol PRIVATE BOOST_ASIO_NO_DEPRECATED BOOST_ASIO_USE_TS_EXECUTOR_AS_DEFAULT
                               BOOST_ASIO_DISABLE_BOOST_DATE_TIME BOOST_ASIO_DISABLE_CONCEPTS)
trackd_library(trackd_editor_files http/editor)
if(TRACKD_EDITOR)
  set(editor_files index.html editor.js editor.css icon.svg licenses.txt)
  list(TRANSFORM editor_files PREPEND ${PROJECT_BINARY_DIR}/web/)
  set_property(SOURCE http/editor/files.cc PROPERTY OBJECT_DEPENDS ${editor_files})
  target_compile_definitions(trackd_editor_files PRIVATE TRACKD_WEB_DIR="${PROJECT_BINARY_DIR}/web")
  add_dependencies(trackd_editor_files trackd_web)
endif()
trackd_library(trackd_http http trackd_http_protocol trackd_editor_files trackd_rpc)

add_executable(trackd main.cc serve.cc)
target_link_libraries(trackd PRIVATE trackd_rpc trackd_http trackd_import_worker trackd_postgres
                                     CLI11::CLI11)
target_compile_definitions(trackd PRIVATE TRACKD_VERSION="${PROJECT_VERSION}")

trackd_optimize_lightly(-O1 trackd_observability trackd_postgres trackd_access trackd_health_messages trackd_rpc
                        trackd_http_protocol trackd_http trackd)
trackd_use_precompiled_messages(trackd_store trackd_postgres trackd_import trackd_gltf trackd_import_worker
                                trackd_session trackd_access trackd_rpc trackd_http_protocol trackd_http trackd)
