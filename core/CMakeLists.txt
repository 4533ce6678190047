trackd_compile_for_plug_ins()

trackd_library(trackd_base base absl::statusor absl::cord absl::strings fmt::fmt)
# Only the readers of text files need ICU, and libtrackd has none of them.
set_property(SOURCE base/unicode.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE base/unicode.cc PROPERTY HEADER_FILE_ONLY ${TRACKD_LIBRARY_ONLY})
if(NOT TRACKD_LIBRARY_ONLY)
  target_link_libraries(trackd_base PRIVATE ICU::uc)
endif()
trackd_library(trackd_geometry geometry trackd_base)
trackd_library(trackd_vehicle vehicle trackd_geometry)
trackd_library(trackd_ground ground trackd_geometry absl::inlined_vector)
trackd_library(trackd_track "track/model;track/history;track/edit" trackd_ground trackd_vehicle
               absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
trackd_library(trackd_ship ship trackd_track)
trackd_library(trackd_road "road/locate;road/line;road/speed;road/queries" trackd_track
               absl::synchronization)
trackd_library(trackd_lidar lidar trackd_road)
trackd_library(trackd_race "race/timing;race" trackd_road)
trackd_library(trackd_traffic "traffic/bodies;traffic/avoidance;traffic/rail" trackd_race)
trackd_library(trackd_driver "driver/estimate;driver/plan;driver/control;driver;driver/recovery"
               trackd_traffic)
trackd_library(trackd_racecraft traffic/racecraft trackd_driver)
trackd_library(trackd_sim "sim/batch;sim" trackd_racecraft)

if(TRACKD_LIBRARY_ONLY)
  return()
endif()

trackd_library(trackd_world world trackd_ground embree absl::flat_hash_map absl::inlined_vector)
string(REGEX MATCH "^[0-9]+" embree_major ${embree_VERSION})
target_compile_definitions(trackd_world PUBLIC TRACKD_EMBREE_MAJOR=${embree_major})

trackd_library(trackd_validate validate trackd_race)
trackd_library(trackd_numerics numerics)
target_link_libraries(trackd_numerics PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
trackd_library(trackd_trace "trace/probing;trace/surfaces;trace" trackd_road trackd_world
               trackd_numerics)
trackd_library(trackd_optimize "optimize/solver;optimize/corridor;optimize" trackd_validate
               trackd_world trackd_numerics)
# Derivatives are short arrays, which only this level takes a vector at a time.
if(NOT TRACKD_SANITIZE)
  target_compile_options(trackd_numerics PRIVATE $<$<CONFIG:Release>:-O3>)
  target_compile_options(trackd_optimize PRIVATE $<$<CONFIG:Release>:-O3>)
endif()

trackd_library(trackd_recording recording trackd_road)

set(families base tables edges vehicles stk assetto_corsa json ship gltf models svg rail tiled samples)
list(TRANSFORM families PREPEND formats/)
trackd_library(trackd_formats "${families};formats" trackd_road trackd_recording trackd_ship
               nlohmann_json::nlohmann_json pugixml::pugixml)
target_link_libraries(trackd_formats PRIVATE ZLIB::ZLIB PkgConfig::zstd)
# The sample railway's files become string literals, for formats/samples/sample_railway.cc.
foreach(name railway.tmx rails.tsx rails.png)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/samples/tiles/${name})
  file(READ formats/samples/tiles/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  file(CONFIGURE OUTPUT embedded/tiles/${name}.inc CONTENT "\"@bytes@\"s\n" @ONLY)
endforeach()
target_include_directories(trackd_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
