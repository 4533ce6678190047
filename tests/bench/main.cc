#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/numerics/median.h"
#include "tests/bench/bench.h"

namespace trackd {
namespace {

double Nanoseconds(const std::function<double()>& work, size_t operations) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         static_cast<double>(operations);
}

std::string Verdict(double target, bool met) {
  return fmt::format("{:>7.2f}x  {}", target, met ? "met" : "MISSED");
}

}  // namespace

void Report::Heading(const std::string& title, const std::string& baseline, const char* ratio) {
  fmt::print("\n{:<52}{:>14}", title, "trackd");
  if (!baseline.empty()) fmt::print("{:>14}{:>8}{:>8}", baseline, ratio, "target");
  fmt::print("\n");
}

void Report::Compare(const std::string& name, size_t operations, double target_ratio,
                     const std::function<double()>& ours, const std::function<double()>& baseline,
                     int rounds) {
  const double expected = baseline();
  const bool agree = std::abs(ours() - expected) <= 1e-6 * std::abs(expected);
  std::vector<double> our_ns;
  std::vector<double> their_ns;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    our_ns.push_back(Nanoseconds(ours, operations));
    their_ns.push_back(Nanoseconds(baseline, operations));
    ratios.push_back(their_ns.back() / our_ns.back());
  }
  const bool fast = Median(ratios) >= target_ratio;
  all_met_ = all_met_ && agree && fast;
  fmt::print("  {:<50}{:>11.0f} ns{:>11.0f} ns{:>7.2f}x{}{}\n", name, Median(our_ns),
             Median(their_ns), Median(ratios),
             target_ratio != kNoTarget ? Verdict(target_ratio, fast) : "",
             agree ? "" : "  ANSWERS DIFFER");
}

void Report::Bound(const std::string& name, double ours, double baseline, const char* unit,
                   double most_ratio) {
  const bool met = ours <= most_ratio * baseline;
  all_met_ = all_met_ && met;
  fmt::print("  {:<50}{:>11.0f} {:<2}{:>11.0f} {:<2}{:>7.2f}x{}\n", name, ours, unit, baseline,
             unit, ours / baseline, Verdict(most_ratio, met));
  std::fflush(stdout);
}

void Report::Time(const std::string& name, size_t operations, const std::function<double()>& work) {
  std::vector<double> times(kRounds);
  for (double& time : times) time = Nanoseconds(work, operations);
  fmt::print("  {:<50}{:>11.0f} ns\n", name, Median(times));
}

}  // namespace trackd

int main(int argc, char** argv) {
  // As in trackd.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::map<std::string, void (*)(trackd::Report&)> benches = {
      {"nearest", trackd::BenchNearest},   {"snap", trackd::BenchSnap},
      {"queries", trackd::BenchQueries},   {"wire", trackd::BenchWire},
      {"memory", trackd::BenchMemory},     {"edits", trackd::BenchEdits},
      {"import", trackd::BenchImport},     {"plan", trackd::BenchPlan},
      {"soak", trackd::BenchSoak},         {"casts", trackd::BenchCasts},
      {"traffic", trackd::BenchTraffic},   {"fleet", trackd::BenchFleet},
      {"postgres", trackd::BenchPostgres}, {"controls", trackd::BenchControls},
      {"drivers", trackd::BenchDrivers},   {"python", trackd::BenchPython},
      {"library", trackd::BenchLibrary},   {"csharp", trackd::BenchCSharp}};
  std::vector<std::string> chosen(argv + 1, argv + argc);
  if (chosen.empty())
    chosen = {"nearest", "snap",    "casts",    "traffic", "queries", "controls",
              "drivers", "library", "wire",     "memory",  "edits",   "import",
              "plan",    "fleet",   "postgres", "python",  "csharp"};
  trackd::Report report;
  for (const std::string& name : chosen) {
    if (!benches.contains(name)) {
      fmt::print(stderr,
                 "usage: trackd_bench [nearest] [snap] [casts] [traffic] [queries] [controls] "
                 "[drivers] [library] [wire] "
                 "[memory] [edits] [import] [plan] [fleet] [postgres] [python] [csharp] [soak]\n");
      return 2;
    }
    benches.at(name)(report);
  }
  return report.all_met() ? 0 : 1;
}
