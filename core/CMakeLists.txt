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
