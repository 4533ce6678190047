// The bot's own judge of a railway. For what goes wrong, it looks only at where the cars are.
#pragma once

#include <map>
#include <set>

#include "client/cpp/replica.h"
#include "client/trackbot/car.h"
#include "client/trackbot/tyre_car/terrain.h"

namespace trackd {

struct TrainsResult {
  bool operator==(const TrainsResult&) const = default;

  double seconds = 0;
  std::uint64_t spawned = 0;
  std::uint64_t vanished = 0;
  std::uint64_t halts = 0;
  std::uint64_t switch_throws = 0;
  double distance_m = 0;  // Of all trains together.
  // Each counts the times that it began.
  std::uint64_t contacts = 0;     // Two trains overlapped, or one itself.
  std::uint64_t splits = 0;       // Two cars of a train were too far apart, or one off the track.
  std::uint64_t standstills = 0;  // The server said that a train was stuck for good.
  double longest_wait_s = 0;      // That a train stood, but for its halts and while it was held.
};

class TrainJudge {
 public:
  explicit TrainJudge(double gap_m) : gap_m_(gap_m) {}

  void Note(double now_s, const v1::RunTrainsResponse& response, const Vehicle& vehicle,
            const Replica::State& state);

  const TrainsResult& result() const { return result_; }

 private:
  struct Seen {
    Vec3 position;  // Of its first car, when it last moved or was meant to stand.
    double moved_s = 0;
    bool split = false;
    bool stuck = false;
  };

  bool IsSplit(std::span<const Car> cars, const Pose& pose) const;
  Seen Follow(const v1::Train& train, std::span<const Car> cars, double now_s, const Pose& pose);

  double gap_m_;
  TrainsResult result_;
  std::shared_ptr<const Guide> guide_;  // The one that `terrain_` was built for.
  Terrain terrain_;
  std::map<std::uint64_t, Seen> seen_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> touching_;
};

}  // namespace trackd
