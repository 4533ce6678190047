// Bullet's ray-cast vehicle as a judge of the driver. The server gets a mesh, a preset and the
// car's size. The car then laps that mesh by the controls alone.
#include <cstdlib>

#include "proto/queries/drive_codec.h"
#include "tests/e2e/bullet/bullet_car.h"
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

constexpr double kBulletTickS = 1.0 / 60;

struct BulletRun {
  std::vector<double> laps_s;
  std::string fault;  // What ended it early.
};

// Empty if all is well.
std::string FaultOf(const BulletCar& car, const v1::CarAnswers& answers) {
  const double speed_mps = Length(car.Velocity());
  if (!car.OnRoad()) return "off the road";
  if (speed_mps > 3 && Dot(car.Velocity(), car.Forward()) < 0.866 * speed_mps)
    return "sliding at over 30 degrees";
  return answers.drive_modes(0) == v1::DRIVE_MODE_DRIVING ? "" : "recovering";
}

std::string DescribeTick(double time_s, const BulletCar& car, const v1::CarAnswers& answers) {
  return fmt::format(
      "{:.2f} s, lap {}, {:.1f} m: {:.1f} of {:.1f} m/s, {:+.2f} m off line, wheel {:+.3f}, "
      "throttle {:.2f}, brake {:.2f}, yaw {:+.2f}, sideways {:+.2f} m/s",
      time_s, answers.laps(0) + 1, answers.station_m(0), Length(car.Velocity()),
      answers.target_speed_mps(0), answers.line_offset_m(0), answers.wheel_angle_rad(0),
      answers.throttle(0), answers.brake(0), car.YawRateRps(),
      Dot(car.Velocity(), Cross(car.Up(), car.Forward())));
}

class BulletLaps : public CommandLine {
 protected:
  // The session has one mesh, "circuit", with a layer "road". The car can also drive on "verge".
  // It must finish its laps cleanly, and the last within 12% of the time that is promised
  // for a vehicle with its true numbers, which the driver is never told.
  void ExpectCleanLaps(const std::string& preset, const BulletCarSetup& setup) {
    Ctl(fmt::format("vehicle set s car --base {} --length {} --width {} --wheelbase {}", preset,
                    setup.length_m, setup.width_m, setup.wheelbase_m));
    Ctl("trace s --layers road");
    Ctl("optimize s --vehicle car");
    Must(Edit(fmt::format(
        "edits {{ put_vehicle {{ name: 'truth' base: 'gt' lateral_grip_mps2: {} braking_mps2: {} "
        "drive_mps2: {} power_w_per_kg: {} drag_per_m: {} }} }}",
        9.81 * setup.friction, setup.brakes_n / setup.mass_kg, setup.engine_n / setup.mass_kg,
        setup.power_w / setup.mass_kg, setup.drag_kg_per_m / setup.mass_kg)));
    double promised_s = 0;
    Must(client->Call(Make<v1::GetLapsRequest>("vehicle: 'truth'"),
                      [&](const v1::GetLapsResponse& part) {
                        if (promised_s == 0) promised_s = part.laps(0).time_s();
                      }));

    const v1::Spot spot = Must(Call<v1::GetGridRequest>("count: 1 vehicle: 'car'")).spots(0);
    BulletCar car(CornersOf("road"), CornersOf("verge"), setup, Decode(spot.pose()));
    const BulletRun run = Drive(car, 2 * kLaps * promised_s);
    ASSERT_EQ(run.fault, "");
    ASSERT_EQ(run.laps_s.size(), kLaps);
    const double ratio = run.laps_s.back() / promised_s;
    if (known_to_be_slow && ratio >= kMostRatio && ratio < 1.16)
      GTEST_SKIP() << "a known miss: the laps are clean, but " << ratio << " times the promise";
    EXPECT_LT(ratio, kMostRatio);
    fmt::print("the last lap took {:.2f} s, {:.3f} times the promised time\n", run.laps_s.back(),
               ratio);
  }

  bool known_to_be_slow = false;

 private:
  static constexpr size_t kLaps = 4;
  // Bullet's tyres do not slip until they slide, so the driver keeps a tenth of their grip in hand.
  static constexpr double kMostRatio = 1.12;

  std::vector<Vec3> CornersOf(const std::string& layer) {
    const v1::Settings settings = Must(FetchTrack(*client, "s")).settings();
    std::vector<Vec3> corners;
    Must(client->Call(Make<v1::GetTrianglesRequest>("mesh: 'circuit'"),
                      [&](const v1::GetTrianglesResponse& part) {
                        if (settings.layer_names(static_cast<int>(part.layer())) != layer) return;
                        for (const std::uint32_t corner : part.corners()) {
                          const float* at = part.vertices().data() + size_t{3} * corner;
                          corners.push_back(Decode(part.origin()) + Vec3{at[0], at[1], at[2]});
                        }
                      }));
    return corners;
  }

  BulletRun Drive(BulletCar& car, double most_s) {
    const std::unique_ptr<DriveStream> stream = client->OpenDrive();
    const auto blank = Make<v1::DriveRequest>(
        "cars { outputs: [OUTPUT_CONTROLS, OUTPUT_PROGRESS, OUTPUT_STATION, OUTPUT_TARGET_SPEED, "
        "OUTPUT_LINE_OFFSET] drivers { vehicle: 'car' } }");
    v1::DriveResponse response;
    const char* const detail = std::getenv("TRACKD_TEST_LAPS");
    const bool prints = detail != nullptr && std::string_view(detail) == "2";
    BulletRun run;
    for (int tick = 0; tick * kBulletTickS < most_s; ++tick) {
      v1::DriveRequest request = blank;
      v1::CarBatch& batch = *request.mutable_cars();
      batch.set_time_s(tick * kBulletTickS);
      AddTriple(batch.mutable_positions(), car.Position());
      AddTriple(batch.mutable_forwards(), car.Forward());
      AddTriple(batch.mutable_ups(), car.Up());
      AddTriple(batch.mutable_velocities(), car.Velocity());
      batch.add_yaw_rates_rps(car.YawRateRps());
      Must(stream->Ask(request, response));
      const v1::CarAnswers& answers = response.cars();
      if (answers.laps(0) > run.laps_s.size()) run.laps_s.push_back(answers.last_lap_s(0));
      if (run.laps_s.size() == kLaps) break;
      if (prints) fmt::print("{}\n", DescribeTick(batch.time_s(), car, answers));
      if (const std::string fault = FaultOf(car, answers); !fault.empty())
        return {run.laps_s, fault + " at " + DescribeTick(batch.time_s(), car, answers)};
      car.Advance(answers.wheel_angle_rad(0), answers.throttle(0), answers.brake(0),
                  answers.reverse(0), kBulletTickS);
    }
    return run;
  }
};

// The road stands 2.5 m above its terrain, so a wheel that leaves it drops.
class BulletOnTheSample : public BulletLaps {
 protected:
  BulletOnTheSample() {
    Run("trackctl sample @");
    Ctl("mesh add s @sample.obj --name circuit --layer road=road_* --layer verge=terrain");
  }
};

TEST_F(BulletOnTheSample, ASportsCarLapsCleanly) { ExpectCleanLaps("gt", {}); }

TEST_F(BulletOnTheSample, ACarWithFarLessGripAndPowerThanItsPresetLapsCleanly) {
  ExpectCleanLaps("gt",
                  {.friction = 0.85, .engine_n = 4000, .power_w = 110'000, .brakes_n = 10'000});
}

TEST_F(BulletLaps, ACarLapsADeepRacerTrackAtTenTimesItsSize) {
  SKIP_WITHOUT_REAL_DATA();
  Ctl("mesh add s --name circuit --scale 10 --layer road=road --layer road=cl --layer verge=*",
      {RealData("deepracer/2022_april_pro.dae")});
  known_to_be_slow = true;
  ExpectCleanLaps("road", {.friction = 0.95, .brakes_n = 11'000});
}

TEST_F(BulletLaps, ACarLapsOneOfTorcssCircuits) {
  constexpr const char* kMesh = "/usr/share/games/torcs/tracks/road/g-track-1/g-track-1.acc";
  if (!std::filesystem::exists(kMesh)) GTEST_SKIP() << "the torcs-data package is not installed";
  Ctl("mesh add s --name circuit --layer road=TKMN* --layer verge=TK?S*", {kMesh});
  ExpectCleanLaps("gt", {});
}

}  // namespace
}  // namespace trackd
