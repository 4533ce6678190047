// Bots that race in traffic, and bodies and casts through the API.
#include "client/cpp/local_queries.h"
#include "client/trackbot/race.h"
#include "core/formats/samples/sample_circuit.h"
#include "proto/queries/drive_codec.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class InTraffic : public CommandLine {
 protected:
  Json Race(const std::string& flags) {
    return Json::parse(Run("trackbot --json s --fast " + flags)).at("cars");
  }

  static int Sum(const Json& cars, const char* key) {
    int sum = 0;
    for (const Json& car : cars) sum += car.at(key).get<int>();
    return sum;
  }

  static absl::StatusOr<v1::CarAnswers> Send(DriveStream& stream, const std::string& cars,
                                             const std::string& more = "") {
    v1::DriveResponse response;
    RETURN_IF_ERROR(stream.Ask(Make<v1::DriveRequest>("cars {" + cars + "} " + more), response));
    return response.cars();
  }

  int BodyCount() const { return Must(Call<v1::ListBodiesRequest>()).entries_size(); }
};

// Two cars on the square's first side. The second is about to run into the first.
constexpr const char* kPair =
    "ids: [7, 8] positions: [-5, 0, 60, -5, 0, 45] forwards: [0, 0, 1, 0, 0, 1] "
    "outputs: [OUTPUT_TRAFFIC, OUTPUT_STATE] ";

TEST_F(InTraffic, TwentyBotsOfMixedSkillRaceMonzaWithOvertakesAndNoContact) {
  SKIP_WITHOUT_REAL_DATA();
  Ctl("import s", {RealData("tum/tracks/Monza.csv")});
  Ctl("optimize s");
  const Json cars = Race("--cars 20 --laps 5 --skill 0.75,1 --point-mass");
  EXPECT_EQ(Sum(cars, "laps"), 100);
  EXPECT_EQ(Sum(cars, "contacts"), 0);
  EXPECT_EQ(Sum(cars, "off_track_ticks"), 0);
  EXPECT_GE(Sum(cars, "overtakes"), 10);
}

TEST_F(InTraffic, TwelveBotsNeverTouchWhereSuzukaCrossesItself) {
  SKIP_WITHOUT_REAL_DATA();
  Ctl("import s", {RealData("tum/tracks/Suzuka.csv")});
  // So unequal that they spread round the lap, and meet at the crossing.
  int crossing_ticks = 0;
  const RaceEvents events{.tick = [&](const Tick& tick) {
    const auto other = static_cast<int>(tick.answers.yields_to_ids(tick.index)) - 1;
    if (other >= 0 &&
        std::abs(std::abs(tick.answers.station_m(other) - tick.answers.station_m(tick.index)) -
                 2380) < 400)
      ++crossing_ticks;
  }};
  const RaceOptions options{
      .session = "s", .cars = 12, .laps = 4, .skills = {0.2, 1}, .fast = true};
  for (const CarResult& car : Must(RunRace(*client, options, events))) {
    EXPECT_EQ(car.contacts, 0U);
    EXPECT_EQ(car.laps_s.size(), 4U);
  }
  EXPECT_GT(crossing_ticks, 0);
}

TEST_F(InTraffic, TheSameSeedGivesTheSameRaceAndWithoutTrafficCarsTouch) {
  Import(MakeSampleCircuit().track);
  const std::string field = "--cars 8 --laps 2 --skill 0.5,1 --branch-chance 0.5 --seed ";
  const Json cars = Race(field + "1");
  EXPECT_EQ(Sum(cars, "contacts"), 0);
  EXPECT_EQ(Race(field + "1"), cars);
  EXPECT_NE(Race(field + "2"), cars);
  EXPECT_GT(Sum(Race(field + "1 --no-traffic"), "contacts"), 0);
}

TEST_F(InTraffic, ABotSharesTheTrackWithAnotherOwnersCarsAndSaysWhatBlocksIt) {
  Import(MakeSampleCircuit().track);
  const Json pole = Ctl("grid s --cars 1").at("spots").at(0).at("pose").at("position");
  Ctl(fmt::format("body set s 1 --sphere 30 --obstacle --at={},{},{}", pole.at("x").get<double>(),
                  pole.at("y").get<double>(), pole.at("z").get<double>()));
  const std::unique_ptr<Process> blocked = Start("trackbot s --fast");
  EXPECT_EQ(blocked->Wait(), 1);
  EXPECT_TRUE(Has(blocked->Errors(), "for room"));
  Ctl("body set s 1 --sphere 1 --at=0,500,0");
  EXPECT_EQ(Sum(Race("--cars 2"), "laps"), 2);
}

TEST_F(InTraffic, ACarIsABodyOnlyIfItOptsInAndUntilItsStreamEnds) {
  Import(OpenTrack({{-5, 0, 0}, {-5, 0, 500}}));
  std::unique_ptr<DriveStream> stream = client->OpenDrive();
  const v1::CarAnswers both =
      Must(Send(*stream, std::string(kPair) + "bodies { speeds_mps: [0, 30] }"));
  EXPECT_EQ(both.yields_to_ids(1), 7U);
  EXPECT_LT(both.traffic_speed_mps(1), 15);
  EXPECT_EQ(both.target_speed_mps(1), 70);
  EXPECT_EQ(
      Ctl("cast s --at=-5,0.5,45 --direction=0,0,1 --ignore 8").at("hits").at(0).at("body_id"), 7);
  EXPECT_TRUE(Has(Run("trackctl body list s"), "yields to 7"));
  EXPECT_FALSE(Ctl("body list s").at("entries").at(1).at("ghost").empty());

  const v1::CarAnswers one = Must(
      Send(*stream, std::string(kPair) + "bodies { speeds_mps: [0, 30] kind_indexes: [-1, 0] }"));
  EXPECT_EQ(one.traffic_speed_mps(1), 70);
  EXPECT_EQ(one.hindrances(0), v1::HINDRANCE_UNSPECIFIED);
  EXPECT_EQ(BodyCount(), 1);
  Must(Send(*stream, "", "forget_ids: 8"));
  EXPECT_EQ(BodyCount(), 0);

  // Another stream gets a car's id only with its state.
  Must(Send(*stream, std::string(kPair) + "bodies { speeds_mps: [0, 30] }"));
  auto request = Make<v1::DriveRequest>("cars {" + std::string(kPair) +
                                        "bodies { speeds_mps: [0, 30] } states: '' }");
  request.mutable_cars()->add_states(both.states(1));
  std::unique_ptr<DriveStream> second = client->OpenDrive();
  v1::DriveResponse response;
  Must(second->Ask(request, response));
  ASSERT_EQ(response.cars().errors_size(), 1);
  EXPECT_EQ(response.cars().errors(0).reason(), "BODY_TAKEN");
  EXPECT_EQ(response.cars().yields_to_ids(1), 7U);
  stream = nullptr;
  EXPECT_EQ(Must(Call<v1::ListBodiesRequest>()).entries(0).seniority(), 2U);
  second = nullptr;
  EXPECT_EQ(BodyCount(), 0);
}

TEST_F(InTraffic, AConvoyOnAMovedTrackGetsItsTrailersFromTheServerAndInProcess) {
  Import(OpenTrack({{0, 0, 0}, {0, 0, 500}}));
  Must(Edit("edits { set_track_pose { pose { position { x: 100 } rotation { y: 1 w: 1 } } } }"));
  const Replica replica(*client, "s");
  const std::string cars =
      "ids: [1, 2] positions: [200, 0, 0, 170, 0, 0] forwards: [1, 0, 0, 1, 0, 0] "
      "outputs: [OUTPUT_TRAILERS, OUTPUT_TRAFFIC] bodies { speeds_mps: [0, 20] kind_indexes: [1, "
      "0] "
      "kinds {} kinds { trailers: 2 trailer_gap_m: 0.5 layer: 9 } }";
  const std::unique_ptr<DriveStream> stream = client->OpenDrive();
  const v1::CarAnswers answers = Must(Send(*stream, cars));
  ASSERT_EQ(answers.trailer_positions_size(), 6);
  EXPECT_TRUE(Near(TripleAt(answers.trailer_positions(), 1), {190, 0, 0}));
  EXPECT_TRUE(Near(TripleAt(answers.trailer_forwards(), 1), kRight));
  EXPECT_EQ(answers.yields_to_ids(1), 1U);
  EXPECT_EQ(Must(Send(*LocalQueries(replica, absl::Seconds(30)).OpenDrive(), cars)).DebugString(),
            answers.DebugString());
  const Json hits = Ctl("cast s --at=150,0.5,0 --to=300,0.5,0 --all --layers 9").at("hits");
  ASSERT_EQ(hits.size(), 1U);
  EXPECT_NEAR(hits.at(0).at("distance_m"), 37.75, 1e-6);
}

TEST_F(InTraffic, BadBodiesInABatchGetAnError) {
  Import(SquareTrack());
  const auto ask = [&](const std::string& bodies) {
    return Send(*client->OpenDrive(), kPair + bodies);
  };
  EXPECT_TRUE(FailsWith(ask(""), reason::kInvalidValue, "need bodies"));
  EXPECT_TRUE(FailsWith(ask("bodies {}"), reason::kInvalidValue, "speeds_mps"));
  for (const auto& [more, words] : {std::pair("kind_indexes: [0, 1]", "kind_indexes"),
                                    {"kinds { trailers: 64 }", "trailers"},
                                    {"kinds { passing_lines: 1 }", "passing_lines"},
                                    {"kinds { colliders {} }", "no shape"},
                                    {"kinds { reaction_s: nan }", "reaction_s"}}) {
    EXPECT_TRUE(FailsWith(ask(fmt::format("bodies {{ speeds_mps: [0, 0] {} }}", more)),
                          reason::kInvalidValue, words));
  }
  const v1::CarAnswers one_bad = Must(ask("bodies { speeds_mps: [nan, 1e4] }"));
  EXPECT_TRUE(Has(one_bad.errors(0).message(), "speed_mps"));
  EXPECT_EQ(one_bad.hindrances(1), v1::HINDRANCE_NONE);
  EXPECT_TRUE(FailsWith(
      Call<v1::QueryCarsRequest>("cars {" + std::string(kPair) + "bodies { speeds_mps: [0, 0] } }"),
      reason::kInvalidValue, "Drive stream"));
}

TEST_F(InTraffic, CastsMeetMeshesWallsAndBodiesAndBadOnesFailAlone) {
  Import(OpenTrack({{0, 0, -50}, {0, 0, 50}}));
  Must(AddMesh({{"plane.obj", PlaneObj(-1)}}, "layers { layer: 'grass' glob: '*' }"));
  Ctl("body set s 5 --at=0,1,20 --box=2,2,2 --shield 3 --layer 12");
  EXPECT_TRUE(Has(Run("trackctl cast s --at=0,1,0 --direction=0,-1,0 --layers grass"),
                  "2 m  object ground of"));
  EXPECT_TRUE(Has(Run("trackctl cast s --at=0,1,0 --direction=1,0,0 --box 0.5"),
                  "5 m  right wall of path 1"));
  EXPECT_TRUE(
      Has(Run("trackctl cast s --at=0,1,0 --aim 5 --sphere 0.5"), "16.5 m  body 5, shield 1"));
  EXPECT_EQ(Run("trackctl cast s --at=0,1,0 --aim 5 --range 10"), "miss\n");
  EXPECT_EQ(Ctl("cast s --at=0,1,0 --sphere 18 --all").at("hits").size(), 4U);
  EXPECT_EQ(Ctl("cast s --at=0,1,0 --direction=0,0,1 --fan 0.2 --range 30 --all").at("hits").size(),
            1U);
  EXPECT_EQ(Run("trackctl scan s --at=1,1,0 --beams 3 --arc 3.14159265 --range 40 --skip bodies"),
            "6\n40\n4\n");
  ExpectFailure("trackctl cast s --at=0,1,0 --direction=0,0,0", "direction");
  ExpectFailure("trackctl cast s --at=0,1,0 --aim 6", "6");
  ExpectFailure("trackctl scan s --at=0,1,0 --beams 0", "beams");
  const v1::CastResponse batch =
      Must(Call<v1::CastRequest>("casts { origin { x: nan } direction { z: 1 } range_m: 1 } casts "
                                 "{ origin {} sphere { radius_m: 1e19 in_place: true } } "
                                 "casts { origin {} direction { z: 1 } } casts { origin { y: 1 } "
                                 "direction { z: 1 } range_m: 50 }"));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(batch.results(i).error_reason(), "INVALID_VALUE");
  EXPECT_EQ(batch.results(3).hits(0).layer(), 12U);
  ExpectFailure("trackctl --author other body remove s 5", "only its owner");
  Ctl("body remove s 5");
  EXPECT_EQ(BodyCount(), 0);
}

TEST_F(InTraffic, BodiesAreListedInPages) {
  Import(SquareTrack());
  std::string bodies = "lifetime_s: 600 ";
  for (int id = 250; id > 0; --id)
    bodies += fmt::format("bodies {{ id: {} colliders {{ sphere_radius_m: 1 }} }} ", id);
  EXPECT_EQ(Must(Call<v1::UpdateBodiesRequest>(bodies)).body_count(), 250U);
  const v1::ListBodiesResponse first = Must(Call<v1::ListBodiesRequest>());
  EXPECT_EQ(first.entries_size(), 100);
  EXPECT_EQ(Must(Call<v1::ListBodiesRequest>("page_token: '" + first.next_page_token() + "'"))
                .entries(0)
                .body()
                .id(),
            101U);
  ExpectFailure("trackctl body set s 3 --at=0,0,0 --sphere 1", "another owner");
}

}  // namespace
}  // namespace trackd
