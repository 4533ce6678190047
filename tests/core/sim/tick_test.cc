// The tick as an embedding program calls it: arrays in, arrays out, and no messages.
#include "core/sim/car_ticker.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// Two cars that face up the z axis, as the first side of the 400 m square runs.
class TwoCars {
 public:
  TwoCars(std::initializer_list<Output> outputs, Track track = SquareTrack())
      : guide_(std::move(track)) {
    for (const Output output : outputs) outputs_.push_back(static_cast<std::int32_t>(output));
    inputs = {.ids = ids, .outputs = outputs_, .drivers = drivers, .forwards = forwards_};
    inputs.look_ahead_m = look_ahead_m_;
  }

  absl::StatusOr<CarFaults> Tick(double time_s, const Vec3& first, const Vec3& second) {
    const std::array positions{first.x, first.y, first.z, second.x, second.y, second.z};
    inputs.positions = positions;
    inputs.time_s = time_s;
    ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Check(inputs, 2));
    return ticker_.Tick({guide_, Pose{}, traffic}, batch, columns);
  }

  std::array<std::uint64_t, 2> ids{1, 2};
  std::vector<absl::StatusOr<Profile>> drivers{Profile{Must(FindVehicle("gt"))}};
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  CarInputs inputs;

  std::array<double, 2> station_m{}, target_mps{}, traffic_mps{}, progress_m{}, line_offset_m{};
  std::array<double, 2> this_lap_s{}, last_lap_s{}, best_lap_s{};
  std::array<std::uint32_t, 2> laps{}, places{};
  std::array<std::uint64_t, 2> yields_to{};
  std::array<std::int32_t, 2> hindrances{}, lanes{};
  std::array<bool, 2> wrong_way{};
  std::array<CarState, 2> states;
  AnswerColumns columns{.station_m = station_m,
                        .target_speed_mps = target_mps,
                        .line_offset_m = line_offset_m,
                        .states = states,
                        .progress_m = progress_m,
                        .this_lap_s = this_lap_s,
                        .last_lap_s = last_lap_s,
                        .best_lap_s = best_lap_s,
                        .laps = laps,
                        .places = places,
                        .wrong_way = wrong_way,
                        .traffic_speed_mps = traffic_mps,
                        .yields_to_ids = yields_to,
                        .hindrances = hindrances,
                        .lanes = lanes};

 private:
  std::vector<std::int32_t> outputs_;
  std::array<double, 6> forwards_{0, 0, 1, 0, 0, 1};
  std::array<double, 1> look_ahead_m_{10};
  Guide guide_;
  CarTicker ticker_{2};
};

Vec3 RoundTheSquare(double distance_m) {
  const std::array<Vec3, 5> corners{{{0, 0, 0}, {0, 0, 100}, {100, 0, 100}, {100, 0, 0}, {}}};
  const double sides = std::fmod(distance_m, 400) / 100;
  const auto side = static_cast<size_t>(sides);
  return Lerp(corners[side], corners[side + 1], sides - std::floor(sides));
}

TEST(CarTicker, TimesLapsAndRanksTheCars) {
  TwoCars cars({Output::kStation, Output::kProgress});
  for (int time_s = 0; time_s <= 15; ++time_s)
    ASSERT_TRUE(
        Must(cars.Tick(time_s, RoundTheSquare(10 * time_s), RoundTheSquare(30 * time_s))).empty());
  // After 15 s they have done 150 m and 450 m. A lap at 30 m/s takes 400 / 30 s.
  EXPECT_NEAR(cars.progress_m[0], 150, 1e-6);
  EXPECT_NEAR(cars.station_m[1], 50, 1e-6);
  EXPECT_NEAR(cars.best_lap_s[1], 400.0 / 30, 1e-6);
  EXPECT_EQ(cars.laps, (std::array<std::uint32_t, 2>{0, 1}));
  EXPECT_EQ(cars.places, (std::array<std::uint32_t, 2>{2, 1}));
}

TEST(CarTicker, AnotherGoesOnFromTheStates) {
  TwoCars before({Output::kProgress, Output::kState});
  for (const double distance_m : {0, 150, 300, 450})
    Must(before.Tick(distance_m, RoundTheSquare(distance_m), {}));
  TwoCars after({Output::kProgress});
  after.inputs.states = before.states;
  before.states[1].progress.turns = kNoValue;
  const CarFaults faults = Must(after.Tick(460, RoundTheSquare(460), {}));
  EXPECT_NEAR(after.progress_m[0], 460, 1e-6);
  EXPECT_TRUE(FailsWith(faults.at(1), reason::kInvalidValue, "state is damaged"));
}

TEST(CarTicker, ACarWithAFaultIsBlankAndTheOtherIsAnswered) {
  TwoCars cars({Output::kStation, Output::kProgress});
  Must(cars.Tick(0, {0, 0, 30}, {0, 0, 20}));
  const CarFaults faults = Must(cars.Tick(1, {kNoValue, 0, 40}, {0, 0, 25}));
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_TRUE(FailsWith(faults.at(0), reason::kInvalidValue, "position"));
  EXPECT_TRUE(std::isnan(cars.station_m[0]));
  EXPECT_NEAR(cars.station_m[1], 25, 1e-6);
  EXPECT_EQ(cars.places, (std::array<std::uint32_t, 2>{0, 1}));
}

TEST(CarTicker, RefusesAnAnswerColumnThatIsTooShort) {
  TwoCars cars({Output::kStation});
  cars.columns.station_m = cars.columns.station_m.first(1);
  EXPECT_TRUE(FailsWith(cars.Tick(0, {}, {}), reason::kInvalidValue, "room for 1 values"));
}

TEST(CarTicker, ABodyYieldsToTheOneAheadInItsOwnLane) {
  TwoCars cars({Output::kTraffic, Output::kLineOffset},
               OpenTrack({{0, 0, 0}, {0, 0, 100}, {0, 0, 200}}));
  const std::array speeds_mps{10.0, 0.0};
  cars.inputs.bodies = BodyInputs{.speeds_mps = speeds_mps};
  ASSERT_TRUE(Must(cars.Tick(0, {3, 0, 44}, {3, 0, 52})).empty());
  EXPECT_EQ(cars.yields_to[0], 2U);
  EXPECT_LT(cars.traffic_mps[0], cars.target_mps[0]);
  // Put down away from the line, it keeps the lane that it is in, and its offset is from that.
  EXPECT_EQ(cars.lanes[0], static_cast<std::int32_t>(Lane::kKept));
  EXPECT_NEAR(cars.line_offset_m[0], 0, 1e-6);
}

TEST(CarTicker, ABodyThatTrafficRefusesDoesNotAdvance) {
  const std::array speeds_mps{0.0, 0.0};
  TwoCars owner({Output::kStation});
  owner.inputs.bodies = BodyInputs{.speeds_mps = speeds_mps};
  Must(owner.Tick(0, {0, 0, 10}, {0, 0, 30}));

  TwoCars rival({Output::kProgress, Output::kState});
  rival.traffic = owner.traffic;
  rival.inputs.bodies = owner.inputs.bodies;
  rival.ids = {2, 3};
  const CarFaults faults = Must(rival.Tick(0, {0, 0, 80}, {0, 0, 60}));
  EXPECT_TRUE(FailsWith(faults.at(0), reason::kBodyTaken));
  EXPECT_FALSE(rival.states[0].progress.seen);
  EXPECT_EQ(rival.states[0].hint, 0U);
  EXPECT_NEAR(rival.progress_m[1], 60, 1e-6);
  EXPECT_EQ(rival.places, (std::array<std::uint32_t, 2>{0, 1}));
}

}  // namespace
}  // namespace trackd
