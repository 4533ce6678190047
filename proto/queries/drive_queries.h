// The drivers' queries that need no mesh. Each Answer() decodes a request, calls core, and encodes
// the response, but for its revision and epoch. The server and the replica both answer with these,
// and so answer alike.
#pragma once

#include "core/road/queries/guide.h"
#include "core/sim/car_ticker.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/car_codec.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

// One revision of a session.
struct DriveScene {
  const Workspace& workspace;
  const Guide& guide;
  size_t max_batch;
  std::shared_ptr<RaceControl> race;  // These two are as in TickScene.
  Workers* workers = nullptr;

  // The most for the answer to a batch of cars. One that is over kMaxAnswerBytes takes the memory
  // for itself and its binary form from `answer_memory`, unless that is null.
  size_t max_answer_bytes = kMaxAnswerBytes;
  Capacity* answer_memory = nullptr;
};

absl::Status Answer(const DriveScene& scene, const v1::GetSpeedRequest& request,
                    v1::GetSpeedResponse& response);
absl::Status Answer(const DriveScene& scene, const v1::QueryCarsRequest& request,
                    v1::QueryCarsResponse& response);
absl::Status Answer(const DriveScene& scene, const v1::FollowWaypointsRequest& request,
                    v1::FollowWaypointsResponse& response);
absl::Status Answer(const DriveScene& scene, const v1::ChooseRouteRequest& request,
                    v1::ChooseRouteResponse& response);
absl::Status Answer(const DriveScene& scene, const v1::ListVehiclesRequest& request,
                    v1::ListVehiclesResponse& response);

// What a Drive stream keeps.
struct DriveMemory {
  explicit DriveMemory(size_t max_batch) : ticker(max_batch) {}

  CarTicker ticker;
  CarCodec codec;
  size_t answer_bytes = 0;      // The most that the last answer has.
  Capacity::Share answer_room;  // Drop it with that answer.
};

// One batch of a stream. `response` may be the last one, whose memory is then used again.
absl::Status Answer(const DriveScene& scene, const v1::DriveRequest& request,
                    const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                    v1::DriveResponse& response);

}  // namespace trackd
