// What a tick with controls costs in process, from a stream's request to its response.
#include "proto/queries/drive_queries.h"
#include "tests/bench/bench.h"
#include "tests/bench/kd_tree.h"
#include "tests/bench/recorded_race.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

void BenchControls(Report& report) {
  constexpr size_t kInterfaces = 10'000;
  constexpr size_t kRacers = 1024;
  constexpr size_t kTicks = 240;
  Random random(kInterfaces);
  const Workspace workspace{ClosedTrack(WindingLoop(random, kInterfaces, 50'000))};
  const Guide guide(workspace.track);
  const KdTree tree(guide.road());
  std::vector<v1::DriveRequest> requests = RecordRace(workspace.track, kRacers, kTicks);
  DriveMemory memory(kRacers);
  v1::DriveResponse response;

  const auto ours = [&] {
    double driving = 0;
    for (const v1::DriveRequest& request : requests) {
      Must(Answer({workspace, guide, kRacers}, request, nullptr, memory, response));
      driving += CountDriving(response);
    }
    return driving;
  };
  const auto baseline = [&] {
    int found = 0;
    for (const v1::DriveRequest& request : requests) {
      const double* xyz = request.cars().positions().data();
      for (size_t car = 0; car < kRacers; ++car)
        found += tree.Nearest(xyz + 3 * car) < kInterfaces ? 1 : 0;
    }
    return static_cast<double>(found);
  };
  const auto compare = [&](const char* name, double target,
                           std::initializer_list<v1::Output> outputs) {
    AskFor(outputs, requests);
    report.Compare(name, kRacers * kTicks, target, ours, baseline);
  };
  Report::Heading("Controls for 1024 cars, 10000 interfaces 5 m apart", "nanoflann");
  compare("Controls alone", Report::kNoTarget, {v1::OUTPUT_CONTROLS});
  compare("A whole answer: controls, place, speed, progress", 0.5, kWholeAnswerWithControls);
  compare("Also line offset, aim point and steering", Report::kNoTarget,
          {v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PATH, v1::OUTPUT_OFFSET,
           v1::OUTPUT_PROGRESS, v1::OUTPUT_CONTROLS, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_AIM,
           v1::OUTPUT_STEERING});
  compare("Controls, progress and states on every tick", Report::kNoTarget,
          {v1::OUTPUT_CONTROLS, v1::OUTPUT_PROGRESS, v1::OUTPUT_STATE});
}

}  // namespace trackd
