// The C++ client's streams through restarts and cut connections, and answers that come in parts.
#include <thread>

#include "absl/time/clock.h"
#include "client/cpp/local_queries.h"
#include "client/cpp/retry.h"
#include "tests/e2e/support/command_line.h"
#include "tests/e2e/support/flaky_proxy.h"
#include "tests/proto/local_drive.h"
#include "tests/proto/pit_race.h"

namespace trackd {
namespace {

class Resuming : public CommandLine {
 protected:
  void RestartInPlace() { Restart({"--listen", address}); }

  void ImportPitCircuit() const {
    Import(PitCircuit(false));
    Must(
        Edit("edits { create_zone { fields { kind: KIND_PIT_BOX first_interface { id: 105 } "
             "last_interface { id: 106 } from_t: 0.5 } } }"));
  }

  // The track as the server has it.
  Track Stored() const {
    return Must(Replica(own, "s").Await(0, absl::Seconds(30)))->workspace.track;
  }

  const std::string address = server->grpc();
  const Client own{{address}};
};

TEST_F(Resuming, ARaceGoesOnBitForBitThroughRestarts) {
  ImportPitCircuit();
  LocalDrive unbroken(Stored());
  const auto stream = own.OpenDrive();
  v1::DriveResponse response;
  for (PitRace race(Stored(), 6); race.tick() < 900;) {
    // Round the pit call, round a checkpoint, and in the pit lane.
    if (std::ranges::count(std::array{1, 2, 128, 129, 400, 700}, race.tick()) > 0) RestartInPlace();
    v1::DriveRequest request = race.Report();
    if (race.tick() > 0) request.clear_session();
    if (race.tick() == 390) request.add_forget_ids(6);
    Must(stream->Ask(request, response));
    ASSERT_TRUE(SameAnswers(response.cars(), unbroken.Ask(request))) << race.tick();
    ASSERT_TRUE(response.checkpoint().empty());
    race.Advance(response.cars());
  }
  EXPECT_EQ(response.cars().pit_stops(0), 1U);
}

TEST_F(Resuming, CarsInTurnKeepTheirLapsThroughAConnectionThatIsCutAgainAndAgain) {
  Import(SquareTrack());
  const FlakyProxy proxy(address, 0.002, 7);
  const auto stream = Client({proxy.address()}).OpenDrive();
  v1::DriveResponse response;
  const std::array corners{"0,0,0", "0,0,100", "100,0,100", "100,0,0"};
  for (int second = 0; second <= 400; ++second) {
    for (int car = 1; car <= 3; ++car) {
      Must(stream->Ask(Make<v1::DriveRequest>(fmt::format(
                           "cars {{ outputs: OUTPUT_PROGRESS time_s: {} ids: {} positions: [{}] }}",
                           second, car, corners.at(second % 4))),
                       response));
      ASSERT_EQ(response.cars().laps(0), second / 4U);
    }
  }
  EXPECT_GT(proxy.cuts(), 1);
}

TEST_F(Resuming, TrainsGoOnThroughRestartsWithNoEventLostOrRepeated) {
  Run("trackctl sample @.");
  Ctl("import s @railway.tmx");
  const auto run = [&](int restart_every) {
    const auto stream = Client({address}).OpenTrains();
    auto request = Make<v1::RunTrainsRequest>("options { seed: 3 max_trains: 3 gap_m: 2 }");
    v1::RunTrainsResponse all;
    for (int second = 0; second < 300; ++second) {
      if (second % restart_every == 1) RestartInPlace();
      v1::RunTrainsResponse response;
      request.set_time_s(second);
      Must(stream->Ask(request, response));
      request.Clear();
      all.MergeFrom(response);
    }
    return all;
  };
  const v1::RunTrainsResponse unbroken = run(1);
  EXPECT_GT(unbroken.events_size(), 5);
  EXPECT_TRUE(unbroken.state().empty());
  RestartInPlace();
  EXPECT_TRUE(run(140).SerializeAsString() == unbroken.SerializeAsString());
}

TEST_F(Resuming, AServerThatStaysAwayIsGivenUpOnByPatienceTimeoutOrCanceller) {
  Import(SquareTrack());
  const auto request = Make<v1::DriveRequest>("cars { positions: [0,0,0] }");
  v1::DriveResponse response;
  Canceller canceller;
  const std::array streams{
      Client({.address = address, .reconnect_patience = {}}).OpenDrive(),
      Client({.address = address, .reconnect_patience = absl::Milliseconds(200)}).OpenDrive(),
      own.WithTimeout(absl::Seconds(1)).OpenDrive(), own.OpenCancellableDrive(canceller)};
  for (const auto& stream : streams) Must(stream->Ask(request, response));
  server = nullptr;
  const absl::Time start = absl::Now();
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(IsTransient(streams.at(i)->Ask(request, response)));
  EXPECT_TRUE(IsTransient(own.OpenDrive()->Ask(request, response)));
  const std::jthread later([&] {
    absl::SleepFor(absl::Milliseconds(100));
    canceller.Cancel();
  });
  EXPECT_TRUE(absl::IsCancelled(streams[3]->Ask(request, response)));
  EXPECT_LT(absl::Now() - start, absl::Seconds(9));
  RestartInPlace();
  EXPECT_FALSE(streams[1]->Ask(request, response).ok());
}

TEST_F(Resuming, AnAnswerOfOver4MbComesWhole) {
  ImportPitCircuit();
  LocalDrive local(Stored());
  PitRace race(Stored(), 70);
  const auto with_preview = [&](bool as_bodies) {
    v1::DriveRequest request = race.Report(as_bodies);
    request.mutable_cars()->MergeFrom(
        Parse<v1::CarBatch>("outputs: OUTPUT_PREVIEW preview { length_m: 200 count: 1024 }"));
    return request;
  };
  const auto in_process = [&](const v1::DriveRequest& request) {
    Must(Answer({local.workspace, *local.guide, 70, local.race, nullptr, 1 << 30}, request,
                local.traffic, local.memory, local.response));
    return local.response.cars();
  };
  const auto stream = own.OpenDrive();
  v1::DriveResponse response;
  for (int tick = 0; tick < 4; ++tick) {
    const v1::DriveRequest request = tick == 2 ? race.Report() : with_preview(true);
    Must(stream->Ask(request, response));
    EXPECT_EQ(response.ByteSizeLong() > (6 << 20), tick != 2);
    EXPECT_FALSE(response.epoch().empty());
    ASSERT_TRUE(SameAnswers(response.cars(), in_process(request)));
    race.Advance(response.cars());
  }

  v1::DriveRequest request = with_preview(false);
  auto query = Make<v1::QueryCarsRequest>("");
  *query.mutable_cars() = request.cars();
  request.set_as_query(true);
  EXPECT_TRUE(SameAnswers(Must(own.Call(query)).cars(), in_process(request)));
  EXPECT_EQ(Must(Call<v1::GetStandingsRequest>()).entries_size(), 70);
  // A client that does not take parts is told so.
  EXPECT_TRUE(FailsWith(local.Try(request), reason::kLimitExceeded, "over 4 MB"));
}

TEST_F(Resuming, ThreadsAndOneRaceInProcessGiveTheServersAnswers) {
  ImportPitCircuit();
  Restart({"--tick-threads", "3"});
  const Replica replica(*client, "s");
  const LocalQueries queries(replica, absl::Seconds(30), 2);
  const std::array streams{client->OpenDrive(), queries.OpenDrive()};
  std::array<v1::DriveResponse, 2> responses;
  for (PitRace race(PitCircuit(), 60); race.tick() < 30; race.Advance(responses[0].cars())) {
    for (const int i : {0, 1}) Must(streams.at(i)->Ask(race.Report(), responses.at(i)));
    ASSERT_TRUE(SameAnswers(responses[0].cars(), responses[1].cars()));
  }
  Must(queries.OpenDrive()->Ask(
      Make<v1::DriveRequest>("cars { ids: 99 positions: [-120,0,100] outputs: OUTPUT_RACE }"),
      responses[1]));
  EXPECT_GT(responses[1].cars().race_places(0), 1U);
}

}  // namespace
}  // namespace trackd
