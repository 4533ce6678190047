#include "client/trackbot/race_car.h"

#include "client/trackbot/tyre_car/sensors.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

class RaceCarWithTyres final : public RaceCar {
 public:
  RaceCarWithTyres(const Vehicle& stated, const RaceOptions& options, const RaceScene& scene,
                   int index)
      : options_(options),
        scene_(scene),
        body_{TrueVehicle(stated, options.truth)},
        car_(body_.vehicle, options.chassis),
        sensors_(options.noise, options.seed * kMaxTyreCars + index) {}

  const Car& body() const override { return body_; }
  Vec3 Velocity() const override { return Turned(car_.velocity()); }
  double YawRateRps() const override { return car_.yaw_rate_rps(); }
  int Spins() const override { return car_.spins(); }
  TyreCar* tyre_car() override { return &car_; }

  void Put(const Pose& spot) override {
    car_.Place(scene_.terrain, scene_.pose.ToLocal(spot.position),
               Rotate(scene_.pose.ToLocal(spot.rotation), kLook));
    UpdateBody();
  }

  void SetVehicle(const Vehicle& stated) override {
    body_.vehicle = TrueVehicle(stated, options_.truth);
    car_.SetVehicle(body_.vehicle);
  }

  void RoadChanged() override {
    car_.Settle(scene_.terrain);
    UpdateBody();
  }

  void TrackMoved(const Pose& /*before*/) override { UpdateBody(); }

  void Report(v1::CarBatch& batch) override {
    const CarReading reading = sensors_.Read(car_);
    AddTriple(batch.mutable_positions(), scene_.pose.ToWorld(reading.position));
    AddTriple(batch.mutable_forwards(), Turned(reading.forward));
    AddTriple(batch.mutable_velocities(), Turned(reading.velocity));
    batch.add_yaw_rates_rps(reading.yaw_rate_rps);
    if (!options_.sends_wheel_speeds) return;
    for (const double speed_mps : reading.wheel_speeds_mps) batch.add_wheel_speeds_mps(speed_mps);
  }

  bool Sense(const v1::CarAnswers& /*answers*/, int /*index*/) override {
    return car_.ground().on_track;
  }

  bool NeedsRespawn(const v1::CarAnswers& answers, int index, double off_track_s) const override {
    // An edit may have taken the road so far away that to drive back to it would take minutes.
    return answers.drive_modes(index) == v1::DRIVE_MODE_NEEDS_RESPAWN || off_track_s > 20;
  }

  void Drive(const v1::CarAnswers& answers, int index) override {
    car_.Advance(scene_.terrain,
                 {answers.wheel_angle_rad(index), answers.throttle(index), answers.brake(index),
                  answers.reverse(index)},
                 1 / options_.ticks_per_s);
    UpdateBody();
  }

 private:
  Vec3 Turned(const Vec3& in_track_space) const {
    return Rotate(scene_.pose.rotation, in_track_space);
  }

  void UpdateBody() {
    body_.position = scene_.pose.ToWorld(car_.position());
    body_.Face(Turned(car_.forward()));
    body_.speed_mps = Length(car_.velocity());
  }

  const RaceOptions& options_;
  const RaceScene& scene_;
  Car body_;
  TyreCar car_;  // In track space.
  Sensors sensors_;
};

class PointMassRaceCar final : public RaceCar {
 public:
  PointMassRaceCar(const Vehicle& stated, const RaceOptions& options, const RaceScene& scene)
      : options_(options), scene_(scene), car_{TrueVehicle(stated, options.truth)} {}

  const Car& body() const override { return car_; }
  double YawRateRps() const override { return yaw_rate_rps_; }

  Vec3 Velocity() const override {
    return DirectionOr(Cross(car_.Right(), car_.road_up), car_.Forward()) * car_.speed_mps;
  }

  void Put(const Pose& spot) override {
    car_ = {car_.vehicle, spot.position, HeadingOf(Rotate(spot.rotation, kLook))};
    yaw_rate_rps_ = 0;
    RoadChanged();
  }

  void SetVehicle(const Vehicle& stated) override {
    car_.vehicle = TrueVehicle(stated, options_.truth);
  }

  void RoadChanged() override {
    cell_ = GroundPoint::kNoCell;
    LineMoved();
  }

  void TrackMoved(const Pose& before) override {
    car_.position = scene_.pose.ToWorld(before.ToLocal(car_.position));
    car_.Face(Rotate(scene_.pose.rotation * Inverse(before.rotation), car_.Forward()));
  }

  void LineMoved() override { line_offset_m_.reset(); }

  void Report(v1::CarBatch& batch) override {
    AddTriple(batch.mutable_positions(), car_.position);
    AddTriple(batch.mutable_forwards(), car_.Forward());
    batch.add_look_ahead_m(std::min(LookAheadM(car_, line_offset_m_.value_or(0)), kMaxLookAheadM));
  }

  bool Sense(const v1::CarAnswers& answers, int index) override {
    car_.position.y -= answers.height_m(index);
    line_offset_m_ =
        std::min(line_offset_m_.value_or(kInfinity), std::abs(answers.line_offset_m(index)));
    const GroundPoint ground =
        scene_.terrain.Under(scene_.pose.ToLocal(car_.position), cell_, car_.vehicle.width_m);
    cell_ = ground.cell;
    car_.grip = ground.grip;
    car_.road_up = Rotate(AboutAxis(kUp, TrackHeadingRad()), ground.normal);
    return ground.on_track;
  }

  bool NeedsRespawn(const v1::CarAnswers& /*answers*/, int /*index*/,
                    double off_track_s) const override {
    return off_track_s > 5;
  }

  void Drive(const v1::CarAnswers& answers, int index) override {
    // The end of the road is no point to steer for once the car is nearly there.
    const bool runs_out =
        answers.aim_at_end(index) &&
        Distance(TripleAt(answers.aim_points(), index), car_.position) < LookAheadM(car_) / 2;
    const double curvature_per_m = runs_out ? 0 : answers.steer_curvature_per_m(index);
    const double heading_rad = car_.heading_rad;
    const double half_m = car_.vehicle.length_m / 2;
    car_.dip_per_m =
        (SlopeRad(half_m, curvature_per_m) - SlopeRad(-half_m, curvature_per_m)) / (2 * half_m);
    car_.Advance({curvature_per_m, AccelerationMps2(answers, index, curvature_per_m)},
                 1 / options_.ticks_per_s);
    yaw_rate_rps_ = (car_.heading_rad - heading_rad) * options_.ticks_per_s;
  }

 private:
  // That of the car's path, this far ahead of its middle.
  double SlopeRad(double ahead_m, double curvature_per_m) const {
    const auto facing = [&](double turn_rad) {
      const double heading_rad = car_.heading_rad - TrackHeadingRad() + turn_rad;
      return Vec3{std::sin(heading_rad), 0, std::cos(heading_rad)};
    };
    const double turn_rad = curvature_per_m * ahead_m;
    const Vec3 point = scene_.pose.ToLocal(car_.position) + facing(turn_rad / 2) * ahead_m;
    const Vec3 normal = scene_.terrain.Under(point, cell_).normal;
    return std::atan2(-Dot(normal, facing(turn_rad)), normal.y);
  }

  double TrackHeadingRad() const { return HeadingOf(Rotate(scene_.pose.rotation, kLook)); }

  double AccelerationMps2(const v1::CarAnswers& answers, int index, double curvature_per_m) const {
    const auto to = [&](double speed_mps) {
      return (options_.pace * speed_mps - car_.speed_mps) * options_.ticks_per_s;
    };
    const double for_road = to(answers.target_speed_mps(index));
    if (!options_.traffic) return for_road;
    // To run wide would be to hit the car alongside, so steering comes before braking.
    return std::min(for_road, std::max(to(answers.traffic_speed_mps(index)),
                                       -car_.SpareBrakingMps2(curvature_per_m)));
  }

  const RaceOptions& options_;
  const RaceScene& scene_;
  Car car_;
  double yaw_rate_rps_ = 0;
  std::uint32_t cell_ = GroundPoint::kNoCell;
  // The nearest that it has been to its line, since either was put somewhere. Were it the distance
  // now, a longer look-ahead would cut corners, and so grow longer still.
  std::optional<double> line_offset_m_;
};

}  // namespace

std::unique_ptr<RaceCar> MakeRaceCar(const Vehicle& stated, const RaceOptions& options,
                                     const RaceScene& scene, int index) {
  if (options.HasTyres()) return std::make_unique<RaceCarWithTyres>(stated, options, scene, index);
  return std::make_unique<PointMassRaceCar>(stated, options, scene);
}

}  // namespace trackd
