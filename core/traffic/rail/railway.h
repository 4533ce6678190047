// Runs a session's trains. It sends them out from the track's spawns on a timetable, halts them at
// stations and removes them at sinks. Signals decide which may go, and traffic keeps them apart.
#pragma once

#include "core/road/queries/guide.h"
#include "core/track/model/rail_marks.h"
#include "core/traffic/avoidance/traffic.h"
#include "core/traffic/rail/signals.h"

namespace trackd {

// traffic_service.proto describes the fields of both.
struct RailwayOptions {
  std::uint64_t seed = 0;
  double gap_m = 1;
  int layer = 0;
  std::uint32_t max_trains = 8;
};

struct SpawnRequest {
  InterfaceId iface{};
  int cars = 0;
};

absl::Status CheckRailwayOptions(const RailwayOptions& options);

// All that a railway needs to go on as it would have.
struct RailwayState {
  bool IsSound() const;

  std::vector<Train> trains;            // In the order that they were sent for.
  std::map<InterfaceId, double> due_s;  // When each spawn sends its next.
  std::optional<double> time_s;
  std::uint64_t draws = 0;
  std::uint64_t next_id = 1'000'001;  // Clear of the ids that clients are likely to choose.
};

// The same options, track and requests give the same run, as long as no other owner's bodies are in
// the way. Not thread-safe.
class Railway {
 public:
  // One revision of a session.
  struct Scene {
    std::shared_ptr<const Guide> guide;
    Pose pose;
    Vehicle vehicle;
  };

  static constexpr double kMaxLeapS = 60;
  static constexpr size_t kMaxTrains = 4096;

  // The trains of `state` are taken over from whoever has them.
  explicit Railway(const RailwayOptions& options, RailwayState state = {});

  // Runs until `time_s`, and then sends for the trains of `spawns`. A bad value changes nothing.
  absl::StatusOr<std::vector<TrainEvent>> Run(const Scene& scene, double time_s,
                                              std::span<const SpawnRequest> spawns,
                                              Traffic::Owner& owner);

  const RailwayState& state() const { return state_; }

 private:
  struct Spawn {
    InterfaceId iface;
    RailSpawn rules;
  };
  class Round;

  RailwayOptions options_;
  RailwayState state_;
  bool resumes_;
  std::vector<BodyKind> kinds_;       // By the number of trailers.
  std::weak_ptr<const Guide> guide_;  // That the trains' places and `spawns_` are for.
  std::vector<Spawn> spawns_;
  std::array<EnvelopeLease, 2> leases_;  // So that other requests do not evict its envelopes.
  std::map<BodyId, TrafficVehicle> traffic_vehicles_;
  std::optional<Signals> signals_;  // For that guide too,
  Vehicle signalled_;               // and for this vehicle.
};

}  // namespace trackd
