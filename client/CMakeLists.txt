trackd_library(trackd_client cpp trackd_queries gRPC::grpc++)
trackd_library(trackd_ctl "trackctl;trackctl/commands" trackd_client trackd_formats)
trackd_library(trackd_bot trackbot trackd_client trackd_tyre_car)

add_executable(trackctl trackctl/main.cc)
target_link_libraries(trackctl PRIVATE trackd_ctl CLI11::CLI11)

add_executable(trackbot trackbot/main.cc)
target_link_libraries(trackbot PRIVATE trackd_bot CLI11::CLI11)

trackd_optimize_lightly(-O1 trackd_client)
trackd_optimize_lightly(-Og trackd_ctl trackctl trackbot)
trackd_use_precompiled_messages(trackd_client trackd_ctl trackd_bot trackctl trackbot)
set_property(TARGET trackctl trackbot PROPERTY COMPILE_DEFINITIONS TRACKD_VERSION="${PROJECT_VERSION}")

if(TRACKD_LIVE_LINK)
  add_subdirectory(c/live)
endif()

add_subdirectory(python)

if(TRACKD_EDITOR)
  add_subdirectory(web)
endif()
