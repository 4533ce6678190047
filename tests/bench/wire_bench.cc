// What queries cost through a real server, against one whose handlers do nothing.
#include <thread>

#include "absl/time/clock.h"
#include "client/trackbot/latencies.h"
#include "client/trackbot/load_test_cars.h"
#include "client/trackbot/metronome.h"
#include "core/base/text.h"
#include "proto/codec/model_codec.h"
#include "tests/bench/bench.h"
#include "tests/bench/nudger.h"
#include "tests/bench/recorded_race.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

constexpr size_t kBatchCars = 1024;

// One connection that asks about moving cars. Each query returns how many were answered.
class Asker {
 public:
  Asker(const std::string& address, const std::string& session, LoadTestCars load_cars)
      : client_({address}), load_cars_(std::move(load_cars)) {
    one_.set_session(session);
    one_.set_look_ahead_m(15);
    batch_.set_session(session);
    batch_.mutable_cars()->add_outputs(v1::OUTPUT_STATION);
    batch_.mutable_cars()->add_outputs(v1::OUTPUT_TARGET_SPEED);
  }

  // Each of some cars in turn.
  int One() {
    const size_t car = turn_++ % hints_.size();
    if (car == 0) positions_ = load_cars_.Next();
    Encode(Vec3{positions_[3 * car], positions_[3 * car + 1], positions_[3 * car + 2]},
           one_.mutable_position());
    one_.set_hint(hints_[car]);
    answer_ = Must(client_.Call(one_));
    hints_[car] = answer_.hint();
    return answer_.target_speed_mps() > 0 ? 1 : 0;
  }

  int Batch() {
    load_cars_.Next(*batch_.mutable_cars());
    Must(stream_->Ask(batch_, answers_));
    return answers_.cars().target_speed_mps_size() - answers_.cars().errors_size();
  }

  const v1::GetSpeedResponse& answer() const { return answer_; }
  const v1::DriveResponse& answers() const { return answers_; }

 private:
  Client client_;
  std::unique_ptr<DriveStream> stream_ = client_.OpenDrive();
  LoadTestCars load_cars_;
  std::span<const double> positions_;
  std::array<std::uint64_t, 64> hints_{};
  size_t turn_ = 0;
  v1::GetSpeedRequest one_;
  v1::GetSpeedResponse answer_;
  v1::DriveRequest batch_;
  v1::DriveResponse answers_;
};

using Query = int (Asker::*)();
using Askers = std::vector<std::unique_ptr<Asker>>;

double AskAtOnce(std::span<const std::unique_ptr<Asker>> askers, Query query, size_t total) {
  std::atomic<int> answered = 0;
  std::vector<std::jthread> threads;
  for (const auto& asker : askers) {
    threads.emplace_back([&] {
      int own = 0;
      for (size_t i = 0; i < total / askers.size(); ++i) own += (*asker.*query)();
      answered += own;
    });
  }
  threads.clear();
  return answered;
}

// Quiet seconds and edited ones take turns.
void CompareUnderEdits(Report& report, const std::string& name, Asker& asker, Query query,
                       Nudger& nudger) {
  std::array<Latencies, 2> latencies;
  for (int round = 0; round < 16; ++round) {
    const bool edited = round % 2 == 1;
    const std::jthread editor([&](const std::stop_token& stop) {
      for (Metronome metronome; edited && !stop.stop_requested(); metronome.Wait()) nudger.Move();
    });
    absl::Time now = absl::Now();
    for (const absl::Time end = now + absl::Seconds(1); now < end;) {
      (asker.*query)();
      const absl::Time sent = std::exchange(now, absl::Now());
      latencies.at(round % 2).Add(absl::ToDoubleSeconds(now - sent));
    }
  }
  report.Bound(name, 1e6 * latencies[1].QuantileS(0.99), 1e6 * latencies[0].QuantileS(0.99), "us",
               2);
}

void TimeControls(const Client& client, const Nudger& nudger, size_t cars) {
  constexpr size_t kTicks = 240;
  std::vector<v1::DriveRequest> requests = RecordRace(nudger.track(), cars, kTicks);
  AskFor(kWholeAnswerWithControls, requests);
  requests[0].set_session(nudger.session());
  const std::unique_ptr<DriveStream> stream = client.OpenDrive();
  v1::DriveResponse response;
  Report::Time(fmt::format("A batch of {}", cars), kTicks, [&] {
    for (const v1::DriveRequest& request : requests) Must(stream->Ask(request, response));
    return CountDriving(response);
  });
}

}  // namespace

void BenchWire(Report& report) {
  constexpr size_t kMostClients = 8;
  const ScratchFolder folder;
  const ServerProcess server(folder / "data", {"--max-request-rate", "1000000"});
  const Client client({server.grpc()});
  Nudger nudger(client, 10'000);
  const Road road(nudger.track());
  const auto connect = [&](const std::string& address) {
    Askers askers;
    for (size_t i = 0; i < kMostClients; ++i)
      askers.push_back(std::make_unique<Asker>(address, nudger.session(),
                                               LoadTestCars(road, {}, kBatchCars, 70, i)));
    return askers;
  };
  const Askers ours = connect(server.grpc());
  ours[0]->One();
  ours[0]->Batch();
  Process floor({"trackd_floor", folder.Put("one", ours[0]->answer().SerializeAsString()),
                 folder.Put("batch", ours[0]->answers().SerializeAsString())});
  const Askers floors = connect(std::string(WordsOf(floor.AwaitError("listening")).back()));

  const auto compare = [&](const char* name, Query query, size_t clients, double target) {
    // Waking a thread takes now more and now less time, so the turns are many and short.
    constexpr size_t kCalls = 400;
    constexpr int kRounds = 75;
    report.Compare(
        fmt::format("{}, {} at once", name, clients), kCalls, target,
        [&] { return AskAtOnce(std::span(ours).first(clients), query, kCalls); },
        [&] { return AskAtOnce(std::span(floors).first(clients), query, kCalls); }, kRounds);
  };
  Report::Heading("Through a server, 10000 interfaces", "floor");
  for (const size_t clients : {size_t{1}, kMostClients})
    compare("GetSpeed", &Asker::One, clients, 0.85);
  for (const size_t clients : {size_t{1}, kMostClients})
    compare("Drive with 1024 cars", &Asker::Batch, clients, 0.4);

  Report::Heading("Whole answers with controls, through a server");
  for (const size_t cars : {size_t{1}, size_t{20}, kBatchCars}) TimeControls(client, nudger, cars);

  Report::Heading("p99 beside 60 edits a second", "quiet", "ratio");
  CompareUnderEdits(report, "GetSpeed", *ours[0], &Asker::One, nudger);
  CompareUnderEdits(report, "Drive with 1024 cars", *ours[0], &Asker::Batch, nudger);
}

}  // namespace trackd
