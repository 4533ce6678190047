// What many drivers and a second thread do to the cost of a tick.
#include <algorithm>
#include <chrono>

#include "core/base/thread_pool.h"
#include "core/numerics/median.h"
#include "proto/queries/drive_queries.h"
#include "tests/bench/bench.h"
#include "tests/bench/nudger.h"
#include "tests/bench/recorded_race.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Requests = std::vector<v1::DriveRequest>;

constexpr size_t kFieldCars = 1024;
constexpr size_t kFieldTicks = 120;

// The skills are spread evenly round 0.85, and one skill is that.
Requests WithSkills(Requests requests, size_t skills) {
  for (v1::DriveRequest& request : requests) {
    v1::CarBatch& batch = *request.mutable_cars();
    for (size_t i = 0; i < skills; ++i)
      batch.add_drivers()->set_skill(0.7 + 0.3 * (static_cast<double>(i) + 0.5) /
                                               static_cast<double>(skills));
    for (size_t car = 0; car < kFieldCars; ++car) batch.add_driver_indexes(car % skills);
  }
  return requests;
}

// Runs all requests through `ask`, which gives the response. It returns the time for one car.
template <typename Ask>
double NanosecondsACar(const Requests& requests, const Ask& ask) {
  const auto start = std::chrono::steady_clock::now();
  for (const v1::DriveRequest& request : requests) {
    const v1::CarAnswers& answers = ask(request).cars();
    if (!answers.errors().empty() || answers.station_m_size() != kFieldCars)
      throw std::runtime_error("a car was not answered");
  }
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         (kFieldCars * kFieldTicks);
}

// The two take turns.
void BoundCost(Report& report, const std::string& name, const std::function<double()>& ours,
               const std::function<double()>& baseline, double most_ratio) {
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < Report::kRounds; ++round) {
    times[0].push_back(ours());
    times[1].push_back(baseline());
  }
  report.Bound(name, Median(times[0]), Median(times[1]), "ns", most_ratio);
}

// `open()` makes a function that times its requests on a stream of its own.
template <typename Open>
void CompareSkills(Report& report, const std::string& where, Requests requests, const Open& open) {
  const auto compare = [&](const char* what) {
    BoundCost(report, fmt::format("{}, {}", what, where), open(WithSkills(requests, 256)),
              open(WithSkills(requests, 1)), 1.5);
  };
  AskFor(kWholeAnswerWithControls, requests);
  compare("Whole answers with controls");
  AskFor({v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED}, requests);
  for (v1::DriveRequest& request : requests) {
    v1::CarBatch& batch = *request.mutable_cars();
    batch.clear_states();
    batch.clear_forwards();
    batch.clear_velocities();
    batch.clear_yaw_rates_rps();
  }
  compare("Station and target speed");
}

}  // namespace

void BenchDrivers(Report& report) {
  const ScratchFolder folder;
  const ServerProcess server(folder / "data",
                             {"--max-request-rate", "1000000", "--tick-threads", "1"});
  const Client client({server.grpc()});
  const Nudger nudger(client, 10'000);
  const Workspace workspace{nudger.track()};
  const Guide guide(workspace.track);
  Requests recorded = RecordRace(workspace.track, kFieldCars, kFieldTicks);
  recorded[0].set_session(nudger.session());

  const auto in_process = [&](Requests requests, Workers* workers = nullptr) {
    return [&, requests = std::move(requests), workers,
            memory = std::make_shared<DriveMemory>(kFieldCars),
            response = v1::DriveResponse()]() mutable {
      return NanosecondsACar(requests, [&](const v1::DriveRequest& request) -> const auto& {
        Must(Answer({workspace, guide, kFieldCars, nullptr, workers}, request, nullptr, *memory,
                    response));
        return response;
      });
    };
  };
  const auto served = [&](Requests requests) {
    return [requests = std::move(requests), stream = std::shared_ptr(client.OpenDrive()),
            response = v1::DriveResponse()]() mutable {
      return NanosecondsACar(requests, [&](const v1::DriveRequest& request) -> const auto& {
        Must(stream->Ask(request, response));
        return response;
      });
    };
  };
  Report::Heading("A car among 1024 with 256 skills", "one skill", "ratio");
  CompareSkills(report, "in process", recorded, in_process);
  CompareSkills(report, "by gRPC", recorded, served);

  AskFor(kWholeAnswerWithControls, recorded);
  ThreadPool pool(2);
  Report::Heading("Whole answers with controls on two threads", "one thread", "ratio");
  BoundCost(report, "A car among 1024", in_process(recorded, &pool), in_process(recorded), 1);
}

}  // namespace trackd
