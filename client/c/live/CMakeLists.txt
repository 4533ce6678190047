# libtrackd_live: all of libtrackd, and the live link. It needs gRPC and the installed Abseil.
trackd_library(trackd_c_link . trackd_c_api trackd_client)
trackd_optimize_lightly(-O1 trackd_c_link)
trackd_shared_library(trackd_c_live trackd_live trackd_c_link)
target_link_libraries(trackd_c_live PRIVATE trackd_c_link)
# gRPC's threads outlast its last channel, and would crash if their code were unloaded.
target_link_options(trackd_c_live PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
add_dependencies(libtrackd trackd_c_live)
