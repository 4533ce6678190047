// Saving a drive in mid-race, and going on from there.
#include "car_state.pb.h"
#include "core/base/state_bytes.h"
#include "core/sim/saved_drive.h"
#include "tests/proto/local_drive.h"
#include "tests/proto/pit_race.h"
#include "tests/support/messages.h"

namespace trackd {
namespace {

std::string SavedBytesOf(const LocalDrive& drive) {
  std::string bytes;
  SaveDrive(drive.memory.ticker, *drive.traffic, bytes);
  return bytes;
}

absl::Status RestoreInto(LocalDrive& drive, std::string_view bytes) {
  return RestoreDrive(bytes, drive.memory.ticker, *drive.traffic);
}

void PlaceCrate(LocalDrive& drive, std::uint64_t id, const Vec3& position) {
  const Body crate{BodyId{id}, 0, {position}, {{.radius_m = 1}}};
  Must(drive.traffic->Update({"crates", {{crate, true}}, {}, kInfinity, 100}));
}

void RunFor(int ticks, PitRace& race, LocalDrive& drive) {
  for (int tick = 0; tick < ticks; ++tick) race.Advance(drive.Ask(race.Report()));
}

// One drive is never restored. The second is rolled back over ticks that went otherwise, and the
// third is made anew from the bytes.
TEST(Rollback, ARaceGoesOnBitForBitFromAnyTick) {
  const Track track = PitCircuit();
  PitRace race(track, 8);
  LocalDrive straight(track);
  LocalDrive rolled(track);
  std::optional<LocalDrive> fresh;
  for (LocalDrive* drive : {&straight, &rolled}) PlaceCrate(*drive, 100, {-126, 0, 20});
  while (race.tick() < 2000) {
    const std::string saved = SavedBytesOf(straight);
    ASSERT_EQ(SavedBytesOf(rolled), saved) << race.tick();
    PitRace mispredicted = race;
    PlaceCrate(rolled, 101, {0, 0, 200});
    RunFor(3, mispredicted, rolled);
    Must(RestoreInto(rolled, saved));
    Must(RestoreInto(fresh.emplace(track), saved));
    ASSERT_EQ(SavedBytesOf(*fresh), saved) << race.tick();
    for (int tick = 0; tick < 23; ++tick) {
      const v1::DriveRequest request = race.Report();
      const v1::CarAnswers& answers = straight.Ask(request);
      ASSERT_TRUE(SameAnswers(rolled.Ask(request), answers)) << race.tick();
      ASSERT_TRUE(SameAnswers(fresh->Ask(request), answers)) << race.tick();
      race.Advance(answers);
    }
    if (race.tick() / 23 % 40 < 2) {
      for (LocalDrive* drive : {&straight, &rolled})
        Must(drive->traffic->Hold(std::array{BodyId{7}}, race.tick() / 23 % 40 == 0));
    }
  }
  EXPECT_EQ(straight.response.cars().pit_stops(0), 1U);
  EXPECT_GE(straight.response.cars().laps(1), 1U);
}

TEST(Rollback, CarsThatWereNotInTheLastBatchAreSavedToo) {
  LocalDrive before(SquareTrack());
  const auto ask = [](LocalDrive& drive, const std::string& cars) {
    return drive.Ask(Parse<v1::DriveRequest>("cars { outputs: OUTPUT_PROGRESS " + cars + "}"));
  };
  for (const char* at : {"0,0,0", "0,0,100", "100,0,100", "100,0,0"})
    ask(before, fmt::format("ids: 5 positions: [{}]", at));
  ask(before, "ids: 6 positions: [0,0,50]");
  LocalDrive after(SquareTrack());
  ask(after, "ids: 7 positions: [0,0,90]");
  Must(RestoreInto(after, SavedBytesOf(before)));
  EXPECT_EQ(after.memory.ticker.RememberedIds(), (std::vector<std::uint64_t>{5, 6}));

  // Car 6 has moved on by the time that car 5 joins it, and car 5 has a fault at first.
  for (const char* at : {"50,0,100", "100,0,50"})
    ask(after, fmt::format("ids: 6 positions: [{}]", at));
  EXPECT_EQ(ask(after, "ids: 5 positions: [nan,0,0]").errors_size(), 1);
  const v1::CarAnswers both = ask(after, "ids: [5, 6] positions: [0,0,10, 50,0,0]");
  EXPECT_NEAR(both.progress_m(0), 410, 1e-6);
  EXPECT_NEAR(both.progress_m(1), 350, 1e-6);
}

TEST(Rollback, DamagedBytesAreRefusedAndChangeNothing) {
  const Track track = PitCircuit();
  PitRace race(track, 2);
  LocalDrive drive(track);
  PlaceCrate(drive, 100, {0, 0, 200});
  RunFor(20, race, drive);
  const std::string saved = SavedBytesOf(drive);
  for (size_t at = 0; at < saved.size(); at += 7) {
    std::string damaged = saved;
    damaged[at] = static_cast<char>(~damaged[at]);
    EXPECT_TRUE(FailsWith(RestoreInto(drive, damaged), reason::kInvalidValue, "damaged"));
    EXPECT_FALSE(RestoreInto(drive, saved.substr(0, at)).ok());
  }
  CarTicker too_small(0);
  EXPECT_TRUE(FailsWith(RestoreDrive(saved, too_small, *drive.traffic), reason::kLimitExceeded));
  EXPECT_EQ(SavedBytesOf(drive), saved);

  // With a right checksum, the values themselves are checked.
  int refused = 0;
  for (size_t at = 0; at < 500; ++at) {
    std::string forged = saved.substr(0, saved.size() - kSealBytes);
    forged[at] = '\xFF';
    Seal(forged);
    refused += RestoreInto(drive, forged).ok() && drive.Try(race.Report()).ok() ? 0 : 1;
  }
  EXPECT_GT(refused, 30);
}

TEST(Rollback, ACheckpointInPiecesTakesAStreamsCarsToAnother) {
  const Track track = PitCircuit();
  PitRace race(track, 4);
  LocalDrive first(track);
  RunFor(100, race, first);
  const std::vector<std::string> pieces = SaveCars(first.memory.ticker, 1);
  ASSERT_EQ(pieces.size(), 4U);
  LocalDrive second(track);
  v1::DriveRequest request;
  for (const std::string& piece : pieces) {
    request.set_checkpoint(piece);
    second.Ask(request);
  }
  EXPECT_TRUE(SameAnswers(second.Ask(race.Report()), first.Ask(race.Report())));
  request.mutable_checkpoint()->pop_back();
  EXPECT_TRUE(FailsWith(second.Try(request), reason::kInvalidValue, "checkpoint"));
}

TEST(States, OneThatIsAProtobufMessageIsStillRead) {
  LocalDrive drive(SquareTrack());
  auto request = Parse<v1::DriveRequest>(
      "cars { ids: [1, 2] positions: [0,0,20, 0,0,50] forwards: [0,0,1, 0,0,1] time_s: 101 "
      "outputs: [OUTPUT_PROGRESS, OUTPUT_STATE] bodies { speeds_mps: [10, 10] } }");
  request.mutable_cars()->add_states(
      Parse<internal::CarState>(
          "turns: 2.025 crossings: 2 start_id: 1 lap_length_m: 400 time_s: 100 furthest_turns: "
          "2.025 lap_began_s: 99 last_lap_s: 41 best_lap_s: 40 laps: 2 seen: true lap_is_whole: "
          "true body { seniority: 77 present: true lane: 1 from_lane: 1 kept_t: 0.5 }")
          .SerializeAsString());
  request.mutable_cars()->add_states("no state");
  const v1::CarAnswers& answers = drive.Ask(request);
  EXPECT_NEAR(answers.progress_m(0), 820, 1e-6);
  EXPECT_EQ(answers.best_lap_s(0), 40);
  CarState state;
  ASSERT_TRUE(RestoreCarState(answers.states(0), state));
  EXPECT_EQ(state.body.value_or(TrafficState{}).seniority, 77U);
  ASSERT_EQ(answers.errors_size(), 1);
  EXPECT_TRUE(Has(answers.errors(0).message(), "state is damaged"));
}

TEST(States, NoAnswerIsLargerThanItWasReckonedToBe) {
  std::string plain;
  SaveCarState({}, plain);
  EXPECT_EQ(plain.size(), kPlainCarStateBytes);
  const Track track = PitCircuit();
  PitRace race(track, 8);
  LocalDrive drive(track);
  while (race.tick() < 1200) {
    v1::DriveRequest request = race.Report();
    for (int output = 1; output <= v1::Output_MAX && race.tick() % 50 == 0; ++output)
      request.mutable_cars()->add_outputs(static_cast<v1::Output>(output));
    request.mutable_cars()->mutable_preview()->set_length_m(50);
    race.Advance(drive.Ask(request));
    // The limit leaves room for the columns' own tags and sizes.
    ASSERT_LE(drive.response.ByteSizeLong(), drive.memory.answer_bytes + 400) << race.tick();
  }
}

}  // namespace
}  // namespace trackd
