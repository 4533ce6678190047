#include "client/trackbot/train_judge.h"

#include "proto/queries/drive_codec.h"

namespace trackd {

bool TrainJudge::IsSplit(std::span<const Car> cars, const Pose& pose) const {
  for (size_t i = 0; i < cars.size(); ++i) {
    constexpr double kSameLevelM = 2;
    const GroundPoint ground = terrain_.Under(pose.ToLocal(cars[i].position));
    if (!ground.on_track || std::abs(ground.height_m) > kSameLevelM) return true;
    const double pitch_m = cars[i].vehicle.length_m + gap_m_;
    if (i > 0 && Distance(cars[i - 1].position, cars[i].position) > 1.01 * pitch_m) return true;
  }
  return false;
}

TrainJudge::Seen TrainJudge::Follow(const v1::Train& train, std::span<const Car> cars, double now_s,
                                    const Pose& pose) {
  const auto known = seen_.find(train.id());
  Seen seen = known != seen_.end() ? known->second : Seen{cars[0].position, now_s};
  result_.distance_m += train.speed_mps() * (now_s - result_.seconds);
  result_.longest_wait_s = std::max(result_.longest_wait_s, now_s - seen.moved_s);
  if (Distance(seen.position, cars[0].position) > cars[0].vehicle.length_m / 10 ||
      train.hindrance() == v1::HINDRANCE_STATION || train.hindrance() == v1::HINDRANCE_HELD) {
    seen.position = cars[0].position;
    seen.moved_s = now_s;
  }
  const auto count = [](bool is, bool& was, std::uint64_t& times) {
    times += is && !was ? 1 : 0;
    was = is;
  };
  count(IsSplit(cars, pose), seen.split, result_.splits);
  count(
      train.hindrance() == v1::HINDRANCE_STANDSTILL || train.hindrance() == v1::HINDRANCE_DEAD_END,
      seen.stuck, result_.standstills);
  return seen;
}

void TrainJudge::Note(double now_s, const v1::RunTrainsResponse& response, const Vehicle& vehicle,
                      const Replica::State& state) {
  if (std::exchange(guide_, state.guide) != state.guide) terrain_ = Terrain(state.workspace.track);
  for (const v1::TrainEvent& event : response.events()) {
    result_.spawned += event.kind() == v1::TrainEvent::KIND_SPAWNED ? 1 : 0;
    result_.vanished += event.kind() == v1::TrainEvent::KIND_VANISHED ? 1 : 0;
    result_.halts += event.kind() == v1::TrainEvent::KIND_HALTED ? 1 : 0;
  }
  std::vector<Car> cars;
  std::vector<std::uint64_t> trains;  // By car.
  std::map<std::uint64_t, Seen> seen;
  for (const v1::Train& train : response.trains()) {
    const size_t first = cars.size();
    for (int i = 0; i < train.positions_size() / 3; ++i) {
      cars.push_back(
          {vehicle, TripleAt(train.positions(), i), HeadingOf(TripleAt(train.forwards(), i))});
      trains.push_back(train.id());
    }
    if (cars.size() > first)
      seen[train.id()] =
          Follow(train, std::span(cars).subspan(first), now_s, state.workspace.track.pose());
  }
  seen_ = std::move(seen);

  std::vector<const Car*> all(cars.size());
  std::ranges::transform(cars, all.begin(), [](const Car& car) { return &car; });
  const auto before = std::exchange(touching_, {});
  for (const auto& [a, b] : TouchingPairs(all)) {
    // In a tight curve, the corners of cars that follow closely on each other overlap.
    if (trains[a] != trains[b] || b - a > 2) touching_.insert(std::minmax(trains[a], trains[b]));
  }
  for (const auto& pair : touching_) result_.contacts += before.contains(pair) ? 0 : 1;
  result_.seconds = now_s;
}

}  // namespace trackd
