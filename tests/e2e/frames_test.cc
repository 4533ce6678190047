// Queries in each engine's coordinates. All that is known here of an engine is its row of the table
// in docs/frames.md, and none of core's conversions is used.
#include <numbers>

#include "client/cpp/local_queries.h"
#include "proto/queries/drive_codec.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// The ring's middle, in map coordinates: east, north and up, in metres.
constexpr Vec3 kRingMiddle{600'200, 5'400'300, 20};
constexpr double kRingRadiusM = 60;

struct Engine {
  std::string name;
  Vec3 east;
  Vec3 north;
  Vec3 up;
  Vec3 forward;
  double unit = 1;  // How many make a metre.
  double left = 1;  // The sign of a left turn.
  Vec3 origin;      // On the map.

  Vec3 Direction(const Vec3& v) const { return east * v.x + north * v.y + up * v.z; }

  // Of a point that is given from the ring's middle.
  Vec3 Point(const Vec3& offset) const { return Direction(kRingMiddle + offset - origin) * unit; }
  double RadiusM(const Vec3& point) const { return Distance(point, Point({})) / unit; }

  // Every engine writes a rotation by an angle about an axis with these same formulas.
  Quat Facing(const Vec3& to) const {
    const double half = std::atan2(Dot(Cross(forward, to), up), Dot(forward, to)) / 2;
    const Vec3 axis = up * std::sin(half);
    return {axis.x, axis.y, axis.z, std::cos(half)};
  }
  Vec3 Turned(const Vec3& v, double angle_rad) const {
    return v * std::cos(angle_rad) + Cross(up, v) * std::sin(angle_rad);
  }
};

void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.name; }

std::vector<Engine> Engines() {
  const Vec3 x{1, 0, 0};
  const Vec3 y{0, 1, 0};
  const Vec3 z{0, 0, 1};
  return {{"ros", x, y, z, x},
          {"blender", x, y, z, y},
          {"gltf", x, -z, y, z},
          {"godot", x, -z, y, -z},
          {"unity", -x, -z, y, z, 1, -1},
          {"unreal", x, -y, z, x, 100, -1},
          {"stk", x, z, y, z, 1, -1, {600'000, 5'400'000, 0}}};
}

std::string FieldsOf(const Vec3& v) {
  return fmt::format("{{ x: {} y: {} z: {} }}", v.x, v.y, v.z);
}
std::string CommasOf(const Vec3& v) { return fmt::format("{},{},{}", v.x, v.y, v.z); }

// A ring 10 m wide that is driven anticlockwise, so it is one long left turn. It starts at its
// eastern point. Most queries are from 3 m inside that, facing north.
class InAFrame : public CommandLine, public testing::WithParamInterface<Engine> {
 protected:
  InAFrame() {
    std::string table = "x_m,y_m,z_m,width_m\n";
    for (int i = 0; i < 360; ++i) {
      const double angle = std::numbers::pi * i / 180;
      table += fmt::format("{},{},{},10\n", kRingMiddle.x + kRingRadiusM * std::cos(angle),
                           kRingMiddle.y + kRingRadiusM * std::sin(angle), kRingMiddle.z);
    }
    folder.Put("ring.csv", table);
    Ctl("import s @ring.csv");
  }

  template <typename Request>
  auto Framed(const std::string& text) const {
    return Must(Call<Request>(fmt::format("frame: '{}' {}", engine.name, text)));
  }

  std::string PoseFields(const Vec3& position, const Vec3& facing) const {
    const Quat q = engine.Facing(facing);
    return fmt::format("pose {{ position {} rotation {{ x: {} y: {} z: {} w: {} }} }}",
                       FieldsOf(position), q.x, q.y, q.z, q.w);
  }

  void ExpectPreview(const v1::Preview& preview) const {
    EXPECT_NEAR(engine.RadiusM(TripleAt(preview.points(), 5)), 60, 0.05);
    EXPECT_NEAR(engine.RadiusM(TripleAt(preview.left_walls(), 5)), 55, 0.05);
    EXPECT_NEAR(engine.RadiusM(TripleAt(preview.right_walls(), 5)), 65, 0.05);
    EXPECT_NEAR(preview.curvature_per_m(5), engine.left / 60, 1e-3);
  }

  void ExpectSpot(const v1::Spot& spot, const Vec3& position) const {
    const Pose pose = Decode(spot.pose());
    EXPECT_TRUE(Near(pose.position, position, 0.1 * engine.unit));
    EXPECT_TRUE(Near(Rotate(pose.rotation, engine.forward), engine.north, 0.02));
    EXPECT_TRUE(Near(Rotate(pose.rotation, engine.up), engine.up, 1e-6));
  }

  const Engine& engine = GetParam();
  const Vec3 inside = engine.Point({57, 0, 0});
  // 30 m along the ring, which is half a radian.
  const Vec3 ahead = engine.Point({60 * std::cos(0.5), 60 * std::sin(0.5), 0});
};

// The car rolls where its front wheels point. A positive wheel angle turns it by a positive angle
// about the engine's up axis, as the engine's own vehicles do.
TEST_P(InAFrame, ACarDrivesALapAndTurnsLeft) {
  const Pose start = Decode(Framed<v1::GetGridRequest>("count: 1").spots(0).pose());
  Vec3 position = start.position;
  Vec3 forward = Rotate(start.rotation, engine.forward);
  double speed = 0;  // In the engine's unit.
  double yaw_rate = 0;
  double turned_rad = 0;
  const auto stream = client->OpenDrive();
  v1::DriveResponse response;
  for (int tick = 0; tick == 0 || response.cars().laps(0) == 0; ++tick) {
    constexpr double kTickS = 0.02;
    ASSERT_LT(tick * kTickS, 30);
    auto request = Make<v1::DriveRequest>("cars { outputs: [OUTPUT_CONTROLS, OUTPUT_PROGRESS] }");
    v1::CarBatch& batch = *request.mutable_cars();
    batch.set_frame(engine.name);
    batch.set_no_learning(true);  // It would find that this car never slides.
    batch.set_time_s(tick * kTickS);
    AddTriple(batch.mutable_positions(), position);
    AddTriple(batch.mutable_forwards(), forward);
    AddTriple(batch.mutable_ups(), engine.up);
    AddTriple(batch.mutable_velocities(), forward * speed);
    batch.add_yaw_rates_rps(yaw_rate);
    Must(stream->Ask(request, response));
    const v1::CarAnswers& got = response.cars();
    ASSERT_EQ(got.drive_modes(0), v1::DRIVE_MODE_DRIVING) << tick;
    speed = std::max(0.0, speed + (5 * got.throttle(0) - 12 * got.brake(0)) * engine.unit * kTickS);
    yaw_rate = speed * std::tan(got.wheel_angle_rad(0)) / (2.7 * engine.unit);
    forward = engine.Turned(forward, yaw_rate * kTickS);
    position = position + forward * (speed * kTickS);
    turned_rad += yaw_rate * kTickS;
    ASSERT_NEAR(engine.RadiusM(position), kRingRadiusM, 4) << tick;
  }
  EXPECT_NEAR(turned_rad, engine.left * 2 * std::numbers::pi, 0.3);
  // 12 m/s^2 of grip allows sqrt(12 * 60) = 27 m/s.
  EXPECT_NEAR(speed / engine.unit, 25, 5);
}

TEST_P(InAFrame, OneCarAndABatchAreToldWhereTheyAre) {
  const std::string more = "look_ahead_m: 30 preview { length_m: 50 } ";
  const auto ask = Make<v1::GetSpeedRequest>(
      fmt::format("frame: '{}' {} with_surface: true position {} forward {} target {}", engine.name,
                  more, FieldsOf(inside), FieldsOf(engine.north), FieldsOf(ahead)));
  const v1::GetSpeedResponse one = Must(client->Call(ask));
  EXPECT_NEAR(one.lateral_m(), engine.left * 3, 0.01);
  EXPECT_NEAR(one.left_wall_m(), 2, 0.01);
  EXPECT_NEAR(one.curvature_per_m(), engine.left / 60, 1e-3);
  EXPECT_TRUE(Near(Decode(one.direction()), engine.north, 0.02));
  EXPECT_TRUE(Near(Decode(one.aim_point()), ahead, 0.1 * engine.unit));
  EXPECT_TRUE(Near(Decode(one.surface().normal()), engine.up, 1e-6));
  // The target is 28.8 m ahead and 4.3 m to the left: 2 * 4.3 / (28.8^2 + 4.3^2) = 0.0103.
  EXPECT_EQ(one.steering().turn(), v1::TURN_LEFT);
  EXPECT_NEAR(one.steering().curvature_per_m(), engine.left * 0.0103, 5e-4);
  EXPECT_NEAR(one.steering().angle_rad(), engine.left * 0.0103 * 2.7, 2e-3);
  ExpectPreview(one.preview());
  const Replica replica(*client, "s");
  EXPECT_EQ(Must(LocalQueries(replica, absl::Seconds(30)).Call(ask)).DebugString(),
            one.DebugString());

  auto query = Make<v1::QueryCarsRequest>(
      fmt::format("cars {{ frame: '{}' {} positions: [{}] forwards: [{}] targets: [{}] }}",
                  engine.name, more, CommasOf(inside), CommasOf(engine.north), CommasOf(ahead)));
  for (int output = 1; output <= v1::OUTPUT_LINE_OFFSET; ++output)
    query.mutable_cars()->add_outputs(static_cast<v1::Output>(output));
  query.mutable_cars()->add_outputs(v1::OUTPUT_SURFACE);
  const v1::CarAnswers batch = Must(client->Call(query)).cars();
  EXPECT_EQ(batch.lateral_m(0), one.lateral_m());
  EXPECT_NEAR(batch.line_offset_m(0), engine.left * 3, 0.01);
  EXPECT_EQ(batch.curvature_per_m(0), one.curvature_per_m());
  EXPECT_EQ(TripleAt(batch.directions(), 0), Decode(one.direction()));
  EXPECT_EQ(TripleAt(batch.aim_points(), 0), Decode(one.aim_point()));
  EXPECT_EQ(TripleAt(batch.normals(), 0), Decode(one.surface().normal()));
  EXPECT_EQ(batch.steer_rad(0), one.steering().angle_rad());
  EXPECT_EQ(batch.steer_curvature_per_m(0), one.steering().curvature_per_m());
  ExpectPreview(batch.preview());

  const std::string flags = fmt::format(" s --frame {} --at={}", engine.name, CommasOf(inside));
  EXPECT_TRUE(Has(Run("trackctl speed" + flags), "3 m left of the middle"));
  EXPECT_NEAR(Ctl("cars" + flags).at("cars").at("lateral_m").at(0), engine.left * 3, 0.01);
}

TEST_P(InAFrame, SpotsFollowersAndTrainsAreOnTheRoadAndFaceAlongIt) {
  ExpectSpot(Framed<v1::GetRespawnRequest>("position " + FieldsOf(inside)).spot(),
             engine.Point({60, 0, 0}));
  ExpectSpot(Framed<v1::GetPosesRequest>(fmt::format("places {{ lateral_m: {} }}", engine.left * 3))
                 .spots(0),
             inside);

  const auto moved =
      Framed<v1::FollowWaypointsRequest>(
          fmt::format("followers {{ position {} forward {} speed_mps: 2 waypoint_id: 91 }} "
                      "tick_s: 1 arrival_radius_m: 1 turn_rate_rad_per_s: 1",
                      FieldsOf(engine.Point({})), FieldsOf(engine.north)))
          .results(0);
  EXPECT_TRUE(Near(Decode(moved.waypoint()), engine.Point({0, 60, 0}), 1e-3 * engine.unit));
  EXPECT_TRUE(
      Near(Decode(moved.follower().position()), engine.Point({0, 2, 0}), 1e-3 * engine.unit));
  EXPECT_TRUE(Near(Decode(moved.follower().forward()), engine.north, 1e-4));

  const auto trains = client->OpenTrains();
  v1::RunTrainsResponse ran;
  Must(trains->Ask(Make<v1::RunTrainsRequest>("spawns { interface_id: 1 }"), ran));
  Must(trains->Ask(Make<v1::RunTrainsRequest>("time_s: 10 frame: '" + engine.name + "'"), ran));
  ASSERT_EQ(ran.trains_size(), 1);
  const Vec3 outward = (TripleAt(ran.trains(0).positions(), 0) - engine.Point({})) / engine.unit;
  EXPECT_NEAR(Length(outward), 60, 0.3);
  EXPECT_TRUE(Near(TripleAt(ran.trains(0).forwards(), 0),
                   engine.Turned(outward / 60, engine.left * std::numbers::pi / 2), 0.1));
  const auto train = Framed<v1::ListBodiesRequest>("").entries(0);
  EXPECT_NEAR(engine.RadiusM(Decode(train.ghost(0))), 60, 0.5);
  EXPECT_NEAR(Dot(Decode(train.body().velocity_mps()), TripleAt(ran.trains(0).forwards(), 0)),
              ran.trains(0).speed_mps(), 0.1);
}

TEST_P(InAFrame, BodiesAreHitWhereTheyWerePut) {
  // A box 4 m long, 2 m wide and 1 m high, whose middle is 3 m ahead of its body, 1 m to the left
  // and 5 m up. It is turned a quarter round its own forward axis, so it stands 2 m high.
  const auto size_of = [](const Vec3& v) {
    return Vec3{std::abs(v.x), std::abs(v.y), std::abs(v.z)};
  };
  const Vec3 own_left = Cross(engine.up, engine.forward) * engine.left;
  const Vec3 size_m = size_of(engine.forward * 4 + own_left * 2 + engine.up);
  const Vec3 offset = (engine.forward * 3 + own_left + engine.up * 5) * engine.unit;
  const std::string collider = fmt::format(
      "colliders {{ box_size_m {} pose {{ position {} rotation {{ x: {} y: {} z: {} w: 1 }} }} }}",
      FieldsOf(size_m), FieldsOf(offset), engine.forward.x, engine.forward.y, engine.forward.z);
  Framed<v1::UpdateBodiesRequest>(
      fmt::format("lifetime_s: 600 bodies {{ id: 1 {} {} velocity_mps {} }}",
                  PoseFields(engine.Point({}), engine.north), collider, FieldsOf(engine.east * 2)));
  const auto stream = client->OpenDrive();
  v1::DriveResponse response;
  Must(stream->Ask(
      Make<v1::DriveRequest>(fmt::format(
          "cars {{ frame: '{}' ids: 2 positions: [{}] forwards: [{}] outputs: "
          "OUTPUT_TRAILERS bodies {{ speeds_mps: 0 kinds {{ trailers: 1 {} }} }} }}",
          engine.name, CommasOf(engine.Point({60, 0, 0})), CommasOf(engine.north), collider)),
      response));
  EXPECT_TRUE(Near(TripleAt(response.cars().trailer_positions(), 0), engine.Point({60, -5.5, 0}),
                   0.5 * engine.unit));
  EXPECT_TRUE(Near(TripleAt(response.cars().trailer_forwards(), 0), engine.north, 0.2));

  // The judge's casts are in map coordinates, whatever frame the bodies were given in.
  for (const double east_m : {-1, 59}) {
    const auto result =
        Must(Call<v1::CastRequest>(
                 fmt::format("frame: 'ros' casts {{ origin {} direction {{ y: -1 }} range_m: 30 }}",
                             FieldsOf(kRingMiddle + Vec3{east_m, 20, 5.9}))))
            .results(0);
    ASSERT_EQ(result.hits_size(), 1) << east_m;
    EXPECT_NEAR(result.hits(0).distance_m(), 15, 1e-3);
  }
  const v1::Hit hit =
      Framed<v1::CastRequest>(fmt::format("casts {{ origin {} direction {} up {} range_m: 30 box "
                                          "{{ width_m: 0.01 height_m: 9 }} }}",
                                          FieldsOf(engine.Point({-1, 20, 8})),
                                          FieldsOf(-engine.north), FieldsOf(engine.up)))
          .results(0)
          .hits(0);
  EXPECT_TRUE(Near(Decode(hit.point()), engine.Point({-1, 5, 5}), 1.5 * engine.unit));
  EXPECT_TRUE(Near(Decode(hit.normal()), engine.north, 1e-6));
  EXPECT_NEAR(
      Ctl(fmt::format("cast s --frame {} --at={} --to={}", engine.name,
                      CommasOf(engine.Point({-1, 20, 5})), CommasOf(engine.Point({-1, 4, 5}))))
          .at("hits")
          .at(0)
          .at("distance_m"),
      15, 1e-3);

  const v1::Body listed = Framed<v1::ListBodiesRequest>("").entries(0).body();
  EXPECT_TRUE(Near(Decode(listed.pose().position()), engine.Point({}), 1e-5));
  EXPECT_TRUE(Near(Rotate(Decode(listed.pose().rotation()), engine.forward), engine.north));
  EXPECT_EQ(Decode(listed.velocity_mps()), engine.east * 2);
  EXPECT_EQ(Decode(listed.colliders(0).box_size_m()), size_m);
  const Pose part = Decode(listed.colliders(0).pose());
  EXPECT_TRUE(Near(part.position, offset));
  EXPECT_TRUE(Near(Rotate(part.rotation, engine.up), Cross(engine.forward, engine.up)));
}

TEST_P(InAFrame, AScanRunsToThePositiveSide) {
  const Vec3 lidar = engine.Point({57, 0, 0.2});
  const auto scan = [&](const std::string& beams) {
    return Framed<v1::ScanRequest>(
        fmt::format("scanners {{ {} }} range_m: 20 {}", PoseFields(lidar, engine.north), beams));
  };
  // The left wall is 2 m away, and the right one 8 m.
  const double negative_m = engine.left > 0 ? 8 : 2;
  const v1::ScanResponse half = scan("beams: 3 arc_rad: 3.14159265");
  EXPECT_NEAR(half.ranges_m(0), negative_m, 0.01);
  EXPECT_NEAR(half.ranges_m(2), 10 - negative_m, 0.01);
  const v1::ScanResponse whole = scan("beams: 4 arc_rad: 6.28318531");
  EXPECT_EQ(whole.ranges_m(0), 20);
  EXPECT_NEAR(whole.ranges_m(1), negative_m, 0.01);
  EXPECT_NEAR(whole.ranges_m(3), 10 - negative_m, 0.01);
  EXPECT_NEAR(Ctl(fmt::format("scan s --frame {} --at={} --look={} --beams 3 --arc 3.14159265",
                              engine.name, CommasOf(lidar), CommasOf(engine.north)))
                  .at("ranges_m")
                  .at(0),
              negative_m, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Engines, InAFrame, testing::ValuesIn(Engines()),
                         testing::PrintToStringParamName());

class UnknownFrame : public CommandLine {};

TEST_F(UnknownFrame, IsRefusedWithTheNamesThatThereAre) {
  Import(SquareTrack());
  const auto refuses = [](const auto& result) {
    return FailsWith(result, reason::kInvalidValue, "one of unity, gltf");
  };
  EXPECT_TRUE(refuses(Call<v1::GetSpeedRequest>("frame: 'maya' position {}")));
  EXPECT_TRUE(refuses(Call<v1::QueryCarsRequest>("cars { frame: 'maya' }")));
  EXPECT_TRUE(refuses(Call<v1::GetGridRequest>("frame: 'maya' count: 1")));
  EXPECT_TRUE(refuses(Call<v1::UpdateBodiesRequest>("frame: 'maya'")));
  EXPECT_TRUE(refuses(Call<v1::CastRequest>("frame: 'maya'")));
  ExpectFailure("trackctl speed s --at=0,0,0 --frame maya", "one of unity, gltf");
}

}  // namespace
}  // namespace trackd
