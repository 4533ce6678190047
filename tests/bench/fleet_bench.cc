// What a fleet of bots costs a real server, for sizing.
#include "client/trackbot/load.h"
#include "tests/bench/bench.h"
#include "tests/bench/nudger.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

// Prints what the server spends on each tick of the whole fleet, and returns that for one bot.
double NanosecondsABot(int bots, int per_stream, bool full) {
  const ScratchFolder folder;
  ServerProcess server(folder / "data");
  const Client client({server.grpc()});
  const Nudger nudger(client, 1000);
  const int streams = bots / per_stream;
  // The load first asks whether to stop once every stream is open.
  std::once_flag started;
  double before_s = 0;
  const LoadResult result = Must(
      RunLoad({server.grpc()}, {.session = nudger.session(), .cars = per_stream},
              {.seconds = 8, .streams = streams, .full = full}, [&] {
                std::call_once(started, [&] { before_s = server.process().ProcessorSeconds(); });
                return false;
              }));
  const double ticks = static_cast<double>(result.latencies.count()) / streams;
  const double tick_s = (server.process().ProcessorSeconds() - before_s) / ticks;
  fmt::print("  {:<10}{:>8}{:>10}{:>11.2f} ms{:>10.0f}{:>11.1f} ms{:>9.0f} MB\n",
             full ? "steering" : "speed", bots, streams, 1e3 * tick_s, ticks / result.seconds,
             1e3 * result.latencies.QuantileS(0.99), server.process().PeakResidentBytes() / 1e6);
  std::fflush(stdout);
  return 1e9 * tick_s / bots;
}

}  // namespace

void BenchFleet(Report& report) {
  fmt::print("\n{:<12}{:>8}{:>10}{:>14}{:>10}{:>14}{:>12}\n", "Fleets", "bots", "streams",
             "CPU a tick", "ticks/s", "p99", "memory");
  NanosecondsABot(100, 1, true);
  std::array<std::array<double, 3>, 2> ns{};
  for (const bool full : {false, true}) {
    ns.at(full ? 1 : 0) = {NanosecondsABot(1000, 1000, full), NanosecondsABot(10'000, 1000, full),
                           NanosecondsABot(100'000, 1000, full)};
  }
  Report::Heading("The server's time for a bot, among 100000", "among 10000", "ratio");
  report.Bound("Speed", ns[0][2], ns[0][1], "ns", 2);
  report.Bound("Steering", ns[1][2], ns[1][1], "ns", 2);
}

}  // namespace trackd
