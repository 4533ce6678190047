// A race that uses every stage of the tick, as the requests of a Drive stream: racers and careful
// cars of mixed skill and style, on routes of several branches, with pit stops.
#pragma once

#include <memory>
#include <numbers>
#include <vector>

#include "client/trackbot/tyre_car/tyre_car.h"
#include "proto/queries/drive_codec.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

// Two straights of 300 m, the first up the z axis, joined by left turns of 60 m radius. Path 2 is a
// pit lane beside the first, with zone 1 as its box. Paths 3 to 5 are detours off the second.
inline Track PitCircuit(bool with_box = true) {
  std::vector<Vec3> points;
  for (const double side : {1, -1}) {
    for (int i = 0; i < 30; ++i) points.push_back({60 * side - 60, 0, 150 + side * (10 * i - 150)});
    for (int i = 0; i < 20; ++i) {
      const double angle = std::numbers::pi * i / 20;
      points.push_back(
          {60 * side * std::cos(angle) - 60, 0, 150 + side * (150 + 60 * std::sin(angle))});
    }
  }
  Track track = ClosedTrack(points, 14);
  std::vector<Vec3> lane;
  for (int z = 100; z <= 220; z += 10) lane.push_back({16, 0, static_cast<double>(z)});
  AddPath(track, {.speed_limit_mps = 20, .from = InterfaceId{5}, .rejoin = InterfaceId{29}}, lane,
          10);
  for (const std::uint64_t from : {52, 61, 70}) {
    const double z = points[from - 1].z;
    AddPath(track, {.from = InterfaceId{from}, .rejoin = InterfaceId{from + 8}},
            {{-122, 0, z - 30}, {-122, 0, z - 50}}, 14);
  }
  if (!with_box) return track;
  const std::array zones{Zone{.id = track.NewZoneId(),
                              .kind = Zone::Kind::kPitBox,
                              .first = InterfaceId{105},
                              .last = InterfaceId{106},
                              .from_t = 0.5}};
  track.WriteZones(zones);
  return track;
}

// Tyre cars on PitCircuit(), with ids from 1. A copy goes on as the original does.
class PitRace {
 public:
  static constexpr double kTickS = 0.025;

  // They start 12 m apart, the first of them at the start line.
  PitRace(const Track& track, size_t count)
      : terrain_(std::make_shared<Terrain>(track)), cars_(count, TyreCar(Must(FindVehicle("gt")))) {
    const Road road(track);
    const RouteView back = Must(RouteView::Along(road, {.reversed = true}));
    for (size_t i = 0; i < count; ++i) {
      const Place place = back.Advance({0, 0.1}, 12 * static_cast<double>(i)).place;
      const RoadFrame frame = RoadFrameAt(back, place, {});
      cars_[i].Place(*terrain_, road.MiddleAt(place) + frame.right * (i % 2 == 0 ? 2 : -2),
                     frame.direction, 10);
    }
  }

  int tick() const { return tick_; }

  // The first car is called in on the second tick, and stands for a second.
  v1::DriveRequest Report(bool as_bodies = true) const {
    v1::DriveRequest request;
    request.set_session("s");
    v1::CarBatch& batch = *request.mutable_cars();
    batch.set_time_s(tick_ * kTickS);
    batch.add_look_ahead_m(15);
    for (const v1::Output output :
         {v1::OUTPUT_STATION, v1::OUTPUT_PATH, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_CONTROLS,
          v1::OUTPUT_RACE, v1::OUTPUT_AIM, v1::OUTPUT_SURFACE})
      batch.add_outputs(output);
    for (std::uint32_t i = 0; i < cars_.size(); ++i) {
      batch.add_ids(i + 1);
      batch.add_driver_indexes(i);
      SetDriver(i, *batch.add_drivers());
      AddTriple(batch.mutable_positions(), cars_[i].position());
      AddTriple(batch.mutable_forwards(), cars_[i].forward());
      AddTriple(batch.mutable_velocities(), cars_[i].velocity());
      batch.add_yaw_rates_rps(cars_[i].yaw_rate_rps());
    }
    if (tick_ == 1) {
      v1::PitCall& call = *batch.add_pit_calls();
      call.set_car_id(1);
      call.set_box_zone_id(1);
      call.set_wait_s(1);
    }
    if (as_bodies) AddBodies(batch);
    return request;
  }

  void Advance(const v1::CarAnswers& got) {
    if (!got.errors().empty()) throw std::runtime_error(got.errors(0).message());
    for (int i = 0; i < got.throttle_size(); ++i) {
      cars_[i].Advance(*terrain_,
                       {got.wheel_angle_rad(i), got.throttle(i), got.brake(i), got.reverse(i)},
                       kTickS);
    }
    ++tick_;
  }

 private:
  static void SetDriver(std::uint32_t car, v1::Driver& driver) {
    driver.set_skill(0.7 + 0.04 * (car % 8));
    v1::DriverStyle& style = *driver.mutable_style();
    style.set_consistency(0.7);
    style.set_mistakes_per_lap(car % 3);
    style.set_seed(car);
    if (car == 3) style.set_target_lap_s(45);
    if (car == 4) style.mutable_adapts()->set_car_id(2);
    if (car % 3 != 0) return;
    for (const std::uint64_t branch : {3, 4, 5}) driver.mutable_route()->add_branch_ids(branch);
  }

  void AddBodies(v1::CarBatch& batch) const {
    batch.add_outputs(v1::OUTPUT_TRAFFIC);
    batch.add_outputs(v1::OUTPUT_RACECRAFT);
    v1::CarBodies& bodies = *batch.mutable_bodies();
    bodies.add_kinds()->set_behaviour(v1::BEHAVIOUR_RACING);
    v1::BodyKind& careful = *bodies.add_kinds();
    careful.set_passes(true);
    for (const double radius_m : {1, 2}) careful.add_colliders()->set_sphere_radius_m(radius_m);
    for (size_t i = 0; i < cars_.size(); ++i) {
      bodies.add_kind_indexes(i % 4 == 2 ? 1 : 0);
      bodies.add_speeds_mps(Length(cars_[i].velocity()));
    }
  }

  std::shared_ptr<const Terrain> terrain_;
  std::vector<TyreCar> cars_;
  int tick_ = 0;
};

}  // namespace trackd
