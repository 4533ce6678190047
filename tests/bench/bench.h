// Benchmarks compare trackd with a baseline within one run, as machines drift between runs.
#pragma once

#include <functional>
#include <string>

namespace trackd {

class Report {
 public:
  static constexpr double kNoTarget = 0;
  static constexpr int kRounds = 15;

  // Each function does the same `operations` once, and returns a sum of its answers. The sums must
  // agree, which shows that both did the work. They take turns, and the median ratio is reported.
  void Compare(const std::string& name, size_t operations, double target_ratio,
               const std::function<double()>& ours, const std::function<double()>& baseline,
               int rounds = kRounds);

  // A figure that may be at most `most_ratio` times another.
  void Bound(const std::string& name, double ours, double baseline, const char* unit,
             double most_ratio);

  // A cost that has no baseline.
  static void Time(const std::string& name, size_t operations, const std::function<double()>& work);

  static void Heading(const std::string& title, const std::string& baseline = "",
                      const char* ratio = "rate");

  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

void BenchNearest(Report& report);
void BenchSnap(Report& report);
void BenchCasts(Report& report);
void BenchQueries(Report& report);
void BenchControls(Report& report);
void BenchDrivers(Report& report);
void BenchLibrary(Report& report);
void BenchEdits(Report& report);
void BenchPostgres(Report& report);
void BenchWire(Report& report);
void BenchMemory(Report& report);
void BenchSoak(Report& report);
void BenchFleet(Report& report);
void BenchImport(Report& report);
void BenchPlan(Report& report);
void BenchPython(Report& report);
void BenchCSharp(Report& report);
void BenchTraffic(Report& report);

}  // namespace trackd
