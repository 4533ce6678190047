// How much memory a real server takes for a large track, and whether that stays so under load.
#include <thread>

#include "absl/time/clock.h"
#include "client/trackbot/load.h"
#include "client/trackbot/metronome.h"
#include "tests/bench/bench.h"
#include "tests/bench/nudger.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

constexpr size_t kInterfaces = 100'000;

void Load(const ServerProcess& server, const Nudger& nudger, double seconds, bool full) {
  Must(RunLoad({server.grpc()}, {.session = nudger.session(), .cars = 1024, .fast = true},
               {.seconds = seconds, .full = full}, [] { return false; }));
}

}  // namespace

void BenchMemory(Report& report) {
  const ScratchFolder folder;
  ServerProcess server(folder / "data");
  const Client client({server.grpc()});
  const double empty_bytes = server.process().ResidentBytes();
  const Nudger nudger(client, kInterfaces);
  Load(server, nudger, 3, false);
  const double bytes = server.process().ResidentBytes();
  Report::Heading("Server's resident memory, 100000 interfaces", "limit", "ratio");
  report.Bound(
      fmt::format("For each: {:.0f} MB, less {:.0f} MB when empty", bytes / 1e6, empty_bytes / 1e6),
      (bytes - empty_bytes) / kInterfaces, 1000, "B", 1);
}

void BenchSoak(Report& report) {
  constexpr int kMinutes = 10;
  const ScratchFolder folder;
  ServerProcess server(folder / "data");
  const Client client({server.grpc()});
  Nudger nudger(client, kInterfaces);
  const std::jthread editor([&](const std::stop_token& stop) {
    for (Metronome metronome; !stop.stop_requested(); metronome.Wait()) nudger.Move();
  });
  std::jthread load([&] { Load(server, nudger, 60 * kMinutes + 5, true); });
  Report::Heading("Server's memory under load and 60 edits a second", "minute 2", "ratio");
  // Each minute's median, as a snapshot that is being written comes and goes.
  std::vector<double> minutes_mb;
  for (int minute = 1; minute <= kMinutes; ++minute) {
    std::vector<double> samples(60);
    for (double& sample : samples) {
      absl::SleepFor(absl::Seconds(1));
      sample = server.process().ResidentBytes() / 1e6;
    }
    std::sort(samples.begin(), samples.end());
    minutes_mb.push_back(samples[samples.size() / 2]);
    if (minute > 2)
      report.Bound(fmt::format("Minute {}", minute), minutes_mb.back(), minutes_mb[1], "MB", 1.05);
  }
}

}  // namespace trackd
