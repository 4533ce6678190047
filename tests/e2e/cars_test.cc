// Batches and streams of cars, vehicles, and the same queries in process.
#include <csignal>

#include "client/cpp/local_queries.h"
#include "client/cpp/retry.h"
#include "proto/codec/reasons.h"
#include "proto/queries/drive_codec.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class Cars : public Served {
 protected:
  v1::CarAnswers Query(const std::string& batch) const {
    return Must(Call<v1::QueryCarsRequest>("cars {" + batch + "}")).cars();
  }

  static absl::StatusOr<v1::CarAnswers> Send(DriveStream& stream, const std::string& request) {
    v1::DriveResponse response;
    RETURN_IF_ERROR(stream.Ask(Make<v1::DriveRequest>(request), response));
    return response.cars();
  }
};

// Cars near the road that ask for everything, with three drivers.
v1::CarBatch RandomBatch(const Track& track, Random& random, int cars) {
  auto batch = Parse<v1::CarBatch>(
      "drivers {} drivers { vehicle: 'kart' line: 2 route { branch_ids: [2, 3] } } "
      "drivers { route { reversed: true } } preview { length_m: 60 count: 3 }");
  for (int output = 1; output < v1::OUTPUT_TRAFFIC; ++output)
    batch.add_outputs(static_cast<v1::Output>(output));
  for (const v1::Output output : {v1::OUTPUT_SURFACE, v1::OUTPUT_CONTROLS, v1::OUTPUT_LEARNED})
    batch.add_outputs(output);
  const Road road(track);
  for (int car = 0; car < cars; ++car) {
    const Place place{static_cast<StepIndex>(random.Below(road.steps().size())),
                      random.Between(0, 1)};
    AddTriple(batch.mutable_positions(),
              track.pose().ToWorld(SomewhereOn(road, place, random, 0.5)));
    AddTriple(batch.mutable_forwards(), random.Within(1));
    AddTriple(batch.mutable_velocities(), random.Within(20));
    batch.add_look_ahead_m(random.Between(0, 50));
    batch.add_driver_indexes(random.Below(3));
    batch.add_hints(random.Chance(0.7) ? road.cells()[place.step].hint : 0);
  }
  return batch;
}

v1::GetSpeedRequest OneOf(const v1::CarBatch& batch, int car) {
  const v1::Driver& driver = batch.drivers(static_cast<int>(batch.driver_indexes(car)));
  v1::GetSpeedRequest request;
  request.set_session("s");
  Encode(TripleAt(batch.positions(), car), request.mutable_position());
  Encode(TripleAt(batch.forwards(), car), request.mutable_forward());
  request.set_vehicle(driver.vehicle());
  request.set_line(driver.line());
  *request.mutable_route() = driver.route();
  request.set_hint(batch.hints(car));
  request.set_look_ahead_m(batch.look_ahead_m(car));
  *request.mutable_preview() = batch.preview();
  return request;
}

TEST_F(Cars, EachColumnOfABatchIsWhatTheCarGetsAlone) {
  Random random(1);
  Track track = RandomTrack(random);
  track.SetPose({{10, 20, 30}, AboutAxis(kUp, 1)});
  Import(track);
  auto request = Make<v1::QueryCarsRequest>("");
  *request.mutable_cars() = RandomBatch(track, random, 300);
  const v1::CarAnswers a = Must(client->Call(request)).cars();
  ASSERT_EQ(a.errors_size(), 0);
  for (int i = 0; i < 300; ++i) {
    const v1::GetSpeedResponse r = Must(client->Call(OneOf(request.cars(), i)));
    ASSERT_EQ(std::tuple(a.station_m(i), a.target_speed_mps(i), a.path_ids(i), a.lateral_m(i),
                         a.height_m(i), a.hints(i)),
              std::tuple(r.station_m(), r.target_speed_mps(), r.path_id(), r.lateral_m(),
                         r.height_m(), r.hint()));
    ASSERT_EQ(
        std::tuple(a.on_track(i), a.t(i), a.left_wall_m(i), a.right_wall_m(i),
                   a.curvature_per_m(i)),
        std::tuple(r.on_track(), r.t(), r.left_wall_m(), r.right_wall_m(), r.curvature_per_m()));
    ASSERT_EQ(std::tuple(a.nearest_interface_ids(i), a.distance_m(i), a.inside_radius(i),
                         a.node_max_speed_mps(i)),
              std::tuple(r.nearest_interface_id(), r.distance_m(), r.inside_radius(),
                         r.has_node_max_speed_mps() ? r.node_max_speed_mps() : kInfinity));
    ASSERT_EQ(std::tuple(TripleAt(a.directions(), i), TripleAt(a.aim_points(), i), a.aim_at_end(i)),
              std::tuple(Decode(r.direction()), Decode(r.aim_point()), r.aim_at_end()));
    ASSERT_TRUE(std::isfinite(a.line_offset_m(i)));
    ASSERT_EQ(std::tuple(a.turns(i), a.behind(i), a.steer_rad(i), a.steer_curvature_per_m(i)),
              std::tuple(r.steering().turn(), r.steering().behind(), r.steering().angle_rad(),
                         r.steering().curvature_per_m()));
    ASSERT_EQ(TripleAt(a.preview().points(), 3 * i + 2), TripleAt(r.preview().points(), 2));
    ASSERT_EQ(a.preview().target_speed_mps(3 * i), r.target_speed_mps());
  }
}

TEST_F(Cars, OnlyWhatIsAskedForIsSent) {
  Import(SquareTrack());
  EXPECT_EQ(Query("positions: [1, 0, 25] outputs: OUTPUT_STATION").SerializeAsString(),
            Parse<v1::CarAnswers>("station_m: 25").SerializeAsString());
  const v1::CarAnswers steered = Query(
      "positions: [0, 0, 25] forwards: [0, 0, 1] targets: [-9, 0, 20] outputs: OUTPUT_STEERING");
  EXPECT_EQ(steered.turns(0), v1::TURN_LEFT);
  EXPECT_TRUE(steered.behind(0));
  EXPECT_TRUE(steered.aim_points().empty());
  EXPECT_EQ(Query("positions: [1, 0, 25]").aim_points_size(), 3);
  EXPECT_EQ(Query("").ByteSizeLong(), 0U);
}

TEST_F(Cars, OneBadCarIsFlaggedAlone) {
  Import(SquareTrack());
  const v1::CarAnswers a = Query(R"(
      positions: [0,0,10, nan,0,0, 0,0,30, 0,0,40, 0,0,50, 0,0,60, 0,0,70, 0,0,80, 0,0,90]
      forwards: [0,0,1, 0,0,1, 0,0,0, 0,0,1, 0,0,1, 0,0,1, 0,0,1, 0,0,1, 0,0,1]
      ids: [1, 2, 3, 1, 5, 6, 7, 8, 9] driver_indexes: [0, 0, 0, 0, 7, 1, 0, 0, 0]
      look_ahead_m: [0, 0, 0, 0, 0, 0, -1, 0, 0] states: ['', '', '', '', '', '', '', 'junk', '']
      drivers {} drivers { vehicle: 'tank' } outputs: [OUTPUT_STATION, OUTPUT_PROGRESS])");
  const Words causes = {"position", "forward",      "its id", "driver index",
                        "tank",     "look_ahead_m", "state"};
  ASSERT_EQ(a.errors_size(), 7);
  for (int i = 0; i < 7; ++i) {
    EXPECT_EQ(a.errors(i).index(), i + 1U);
    EXPECT_TRUE(Has(a.errors(i).message(), causes[i]));
    EXPECT_TRUE(std::isnan(a.station_m(i + 1)));
    EXPECT_EQ(a.places(i + 1), 0U);
  }
  EXPECT_EQ(a.errors(4).reason(), "UNKNOWN_VEHICLE");
  EXPECT_NEAR(a.station_m(8), 90, 1e-9);
  EXPECT_EQ(std::tuple(a.places(0), a.places(8)), std::tuple(2U, 1U));
  for (const char* bad : {"nan", "-inf", "1000001"})
    EXPECT_EQ(Query(fmt::format("positions: [0,0,1, 0,0,2, 0,0,{}]", bad)).errors(0).index(), 2U);
}

TEST_F(Cars, ABatchThatMakesNoSenseOrIsTooLargeIsRefusedWhole) {
  Import(SquareTrack());
  const auto refusal = [&](const std::string& batch) {
    return Call<v1::QueryCarsRequest>("cars {" + batch + "}").status();
  };
  EXPECT_TRUE(FailsWith(refusal("positions: [0, 0]"), reason::kInvalidValue, "x, y and z"));
  EXPECT_TRUE(FailsWith(refusal("positions: [0, 0, 0] hints: [1, 2]"), reason::kInvalidValue,
                        "hints has 2"));
  EXPECT_TRUE(FailsWith(refusal("positions: [0, 0, 0] outputs: OUTPUT_STEERING"),
                        reason::kInvalidValue, "forwards"));
  EXPECT_TRUE(
      FailsWith(refusal("outputs: OUTPUT_PREVIEW"), reason::kInvalidValue, "preview.length_m"));
  EXPECT_TRUE(FailsWith(refusal("outputs: 99"), reason::kInvalidValue, "99"));
  EXPECT_TRUE(FailsWith(refusal("time_s: nan"), reason::kInvalidValue, "time_s"));

  auto request = Make<v1::QueryCarsRequest>("");
  request.mutable_cars()->mutable_positions()->Resize(3 * 16'384, kNoValue);
  EXPECT_EQ(Must(client->Call(request)).cars().errors_size(), 16'384);
  request.mutable_cars()->MergeFrom(
      Parse<v1::CarBatch>("outputs: OUTPUT_PREVIEW preview { length_m: 9 }"));
  request.mutable_cars()->mutable_preview()->set_count(1024);
  EXPECT_TRUE(FailsWith(client->Call(request), reason::kLimitExceeded, "256 MB"));
  AddTriple(request.mutable_cars()->mutable_positions(), {});
  EXPECT_TRUE(FailsWith(client->Call(request), reason::kLimitExceeded, "--max-batch"));
}

TEST_F(Cars, AStreamKeepsEachCarOnItsOwnRoadAtACrossing) {
  Import(OpenTrack({{0, 0, -100}, {0, 0, 100}, {-100, 0, 100}, {-100, 0, 0}, {100, 0, 0}}));
  const auto stream = client->OpenDrive();
  Must(Send(*stream, "cars { ids: [7, 8] positions: [0,0,-9, -9,0,0] }"));
  Must(Send(*stream, "cars { ids: 9 positions: [0,0,50] }"));
  const std::string both = "cars { ids: [8, 7] positions: [0.5,0,1, 1,0,0.5] }";
  const v1::CarAnswers kept = Must(Send(*stream, both));
  EXPECT_NEAR(kept.station_m(0), 500.5, 1e-9);
  EXPECT_NEAR(kept.station_m(1), 100.5, 1e-9);
  const v1::CarAnswers forgotten = Must(Send(*stream, both + "forget_ids: 7"));
  EXPECT_NEAR(forgotten.station_m(0), 500.5, 1e-9);
  EXPECT_NEAR(forgotten.station_m(1), 501, 1e-9);
  EXPECT_TRUE(FailsWith(Send(*stream, "session: 'other'"), reason::kInvalidValue, "open another"));
  EXPECT_TRUE(FailsWith(Send(*stream, both), reason::kInvalidValue, "open another"));
}

TEST_F(Cars, StatesCarryALapOverARestartAndFromCallToCall) {
  Import(SquareTrack());
  auto request = Make<v1::DriveRequest>("cars { outputs: [OUTPUT_PROGRESS, OUTPUT_STATE] }");
  v1::CarBatch& batch = *request.mutable_cars();
  v1::DriveResponse response;
  const Client impatient(
      {.address = server->grpc(), .reconnect_patience = absl::Milliseconds(200)});
  std::unique_ptr<DriveStream> stream = impatient.OpenDrive();
  const auto move = [&](const Vec3& to) {
    batch.clear_positions();
    AddTriple(batch.mutable_positions(), to);
    batch.set_time_s(batch.time_s() + 10);
  };
  for (const Vec3& at : {Vec3{0, 0, 0}, {0, 0, 100}, {100, 0, 100}}) {
    move(at);
    Must(stream->Ask(request, response));
  }
  batch.set_time_s(5);
  Must(stream->Ask(request, response));
  EXPECT_TRUE(Has(response.cars().errors(0).message(), "time_s is 5"));
  batch.set_time_s(30);

  server->process().Signal(SIGTERM);
  EXPECT_EQ(server->process().Wait(), 0);
  EXPECT_TRUE(IsTransient(stream->Ask(request, response)));
  stream = nullptr;
  Restart();
  stream = client->OpenDrive();
  move({100, 0, 0});
  *batch.mutable_states() = response.cars().states();
  Must(stream->Ask(request, response));
  move({0, 0, 0});
  *batch.mutable_states() = response.cars().states();
  std::string fields;
  ASSERT_TRUE(google::protobuf::TextFormat::PrintToString(batch, &fields));
  const v1::CarAnswers last = Query(fields);
  EXPECT_EQ(last.laps(0), 1U);
  EXPECT_EQ(last.best_lap_s(0), 40);
}

TEST_F(Cars, AStreamEndsWhenItsTokenIsRevoked) {
  Import(SquareTrack());
  const auto mint = [&](const Client& admin, const std::string& role) {
    return Must(admin.Call(Parse<v1::CreateTokenRequest>("token { name: 'n' role: " + role + "}")));
  };
  const Client admin({server->grpc(), mint(*client, "ROLE_ADMIN").secret()});
  const v1::CreateTokenResponse token = mint(admin, "ROLE_BOT");
  const Client bot({server->grpc(), token.secret()});
  const auto stream = bot.OpenDrive();
  Must(Send(*stream, ""));
  Must(admin.Call(Parse<v1::RevokeTokenRequest>("id: '" + token.token().id() + "'")));
  EXPECT_TRUE(FailsWith(Send(*stream, ""), reason::kBadToken));
}

TEST_F(Cars, AStoredVehicleHasItsOwnEnvelopeAndLastsLikeAnyEdit) {
  Import(OpenTrack({{0, 0, 0}, {0, 0, 100}}));
  const auto top_speed = [&](const std::string& vehicle) {
    return Must(Call<v1::GetSpeedRequest>("position {} vehicle: '" + vehicle + "'"))
        .target_speed_mps();
  };
  Must(
      Edit("edits { put_vehicle { name: 'slow' base: 'kart' top_speed_mps: 9 } } edits { "
           "put_vehicle { name: 'gt' top_speed_mps: 60 } }"));
  Must(Edit("edits { put_vehicle { name: 'slow' skill: 0.5 top_speed_mps: 8 } }"));
  Must(Client({.address = server->grpc(), .author = "other"})
           .Call(Make<v1::EditTrackRequest>(
               "edits { put_vehicle { name: 'slow' top_speed_mps: 7 } }")));
  EXPECT_EQ(Must(Call<v1::UndoRequest>()).skipped(0).field(), "vehicles.slow.top_speed_mps");
  Restart();
  EXPECT_EQ(std::tuple(top_speed("slow"), top_speed(""), top_speed("kart")), std::tuple(7, 60, 28));
  const v1::ListVehiclesResponse listed = Must(Call<v1::ListVehiclesRequest>());
  EXPECT_EQ(std::tuple(listed.vehicles(4).preset(), listed.vehicles(7).preset(),
                       listed.vehicles(7).skill(), listed.vehicles(7).length_m()),
            std::tuple(true, false, 1, 1.9));

  auto copy = Make<v1::ImportTrackRequest>("session: 't' create_session: true");
  const std::string exported = Export();
  copy.add_files()->set_content(exported.substr(exported.find('{')));
  Must(client->Call(copy));
  EXPECT_EQ(Must(Call<v1::ListVehiclesRequest>("session: 't'")).vehicles(7).ShortDebugString(),
            listed.vehicles(7).ShortDebugString());

  Must(Edit("edits { delete_vehicle { name: 'gt' } }"));
  EXPECT_EQ(top_speed(""), 70);
  EXPECT_TRUE(FailsWith(Edit("edits { delete_vehicle { name: 'gt' } }"), reason::kUnknownVehicle,
                        "preset"));
  EXPECT_TRUE(FailsWith(Edit("edits { put_vehicle { name: 'v' skill: 1.5 } }"),
                        reason::kInvalidValue, "skill is 1.5"));
  EXPECT_TRUE(FailsWith(Edit("edits { put_vehicle { name: '' } }"), reason::kInvalidValue, "name"));
}

TEST_F(Cars, GridAndRespawnKeepToTheMeshUnlessToldNotTo) {
  Import(OpenTrack({{0, 0, 0}, {0, 0, 300}}));
  Must(AddMesh({{"ground.obj", PlaneObj(0.5)}}));
  const v1::Spot spot = Must(Call<v1::GetRespawnRequest>("position { z: 200 }")).spot();
  EXPECT_TRUE(Near(Decode(spot.pose().position()), {0, 0.5, 97.5}, 0.6));
  EXPECT_EQ(Must(Call<v1::GetRespawnRequest>("position { z: 200 } ground { ignore_meshes: true }"))
                .spot()
                .station_m(),
            200);
  EXPECT_EQ(Must(Call<v1::GetGridRequest>("count: 20")).spots_size(), 20);
  EXPECT_TRUE(FailsWith(Call<v1::GetGridRequest>("count: 1 ground { tolerance_m: 0.1 }"),
                        reason::kNoRoom, "snapped"));
}

TEST_F(Cars, AReplicaAnswersBitForBitAsTheServerHoweverItGotThere) {
  Random random(2);
  Import(RandomTrack(random));
  const Replica early(*client, "s");
  const auto remote = client->OpenDrive();
  const auto near = LocalQueries(early).OpenDrive();
  for (int round = 0; round < 25; ++round) {
    const std::uint64_t id = 1 + random.Below(80);
    const Vec3 to = Must(early.Await(0, absl::Seconds(30)))
                        ->workspace.track.interfaces()
                        .Find(InterfaceId{id})
                        ->iface.position +
                    random.Within(2);
    const std::array<std::string, 4> edits = {
        fmt::format("update_interface {{ interface {{ id: {} }} fields {{ position {{ x: {} y: {} "
                    "z: {} }} }} }}",
                    id, to.x, to.y, to.z),
        fmt::format("update_node {{ interface {{ id: {} }} fields {{ max_speed_mps: {} }} }}", id,
                    5 + round),
        fmt::format("put_vehicle {{ name: 'kart' skill: {} }}", random.Between(0.5, 1)),
        fmt::format("create_interface {{ after_interface {{ id: {} }} }}", id)};
    const std::uint64_t revision = Must(Edit("edits {" + edits.at(round % 7 % 4) + "}")).revision();
    const Replica late(*client, "s");
    auto drive = Make<v1::DriveRequest>(fmt::format("min_revision: {}", revision));
    *drive.mutable_cars() =
        RandomBatch(Must(late.Await(revision, absl::Seconds(30)))->workspace.track, random, 200);
    drive.mutable_cars()->set_time_s(round);
    std::array<v1::DriveResponse, 2> streamed;
    Must(early.Await(revision, absl::Seconds(30)));
    Must(remote->Ask(drive, streamed[0]));
    Must(near->Ask(drive, streamed[1]));
    ASSERT_EQ(streamed[0].cars().errors_size(), 0);
    ASSERT_TRUE(streamed[0].SerializeAsString() == streamed[1].SerializeAsString()) << round;

    const auto same = [&](const auto& request) {
      const std::string expected = Must(client->Call(request)).SerializeAsString();
      return Must(LocalQueries(early).Call(request)).SerializeAsString() == expected &&
             Must(LocalQueries(late).Call(request)).SerializeAsString() == expected;
    };
    auto batch = Make<v1::QueryCarsRequest>("");
    *batch.mutable_cars() = drive.cars();
    ASSERT_TRUE(same(batch)) << round;
    ASSERT_TRUE(same(OneOf(drive.cars(), 0)));
    ASSERT_TRUE(same(Make<v1::ChooseRouteRequest>(fmt::format("seed: {}", round))));
    ASSERT_TRUE(same(Make<v1::ListVehiclesRequest>("")));
    ASSERT_TRUE(same(
        Make<v1::FollowWaypointsRequest>("followers { position {} speed_mps: 9 } followers {} "
                                         "tick_s: 1 arrival_radius_m: 1 turn_rate_rad_per_s: 1")));
  }
  server.reset();
  EXPECT_EQ(Must(Send(*near, "cars { positions: [0, 0, 0] }")).station_m_size(), 1);
}

}  // namespace
}  // namespace trackd
