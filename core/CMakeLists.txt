trackd_library(trackd_errors errors absl::statusor absl::cord fmt::fmt)
trackd_library(trackd_text text absl::strings)
trackd_library(trackd_geometry geometry trackd_errors trackd_text)

trackd_library(trackd_world world trackd_geometry embree absl::inlined_vector)
string(REGEX MATCH "^[0-9]+" embree_major ${embree_VERSION})
target_compile_definitions(trackd_world PUBLIC TRACKD_EMBREE_MAJOR=${embree_major})

trackd_library(trackd_track track trackd_world absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
trackd_library(trackd_drive drive trackd_track absl::synchronization)
trackd_library(trackd_plan plan trackd_drive)
target_link_libraries(trackd_plan PRIVATE Eigen3::Eigen)
# Derivatives are short arrays, which only this level takes a vector at a time.
target_compile_options(trackd_plan PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${TRACKD_SANITIZE}>>>:-O3>)
trackd_library(trackd_formats formats trackd_drive nlohmann_json::nlohmann_json pugixml::pugixml)
target_link_libraries(trackd_formats PRIVATE ZLIB::ZLIB PkgConfig::zstd)
# The sample railway's files become string literals, for formats/sample_railway.cc.
foreach(name railway.tmx rails.tsx rails.png)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/tiles/${name})
  file(READ formats/tiles/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  file(CONFIGURE OUTPUT embedded/tiles/${name}.inc CONTENT "\"@bytes@\"s\n" @ONLY)
endforeach()
set_property(SOURCE formats/sample_railway.cc PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/embedded)
