# The robot itself is built by game.py, as it needs TORCS's headers.
add_executable(torcs_bridge EXCLUDE_FROM_ALL bridge.cc library_stream.cc)
target_link_libraries(torcs_bridge PRIVATE trackd_client trackd_c)
trackd_use_precompiled_messages(torcs_bridge)
