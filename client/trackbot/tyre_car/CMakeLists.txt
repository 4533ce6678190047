# A library of its own, so that core's tests can drive the car without gRPC.
trackd_library(trackd_tyre_car . trackd_track)
