// Benchmarks compare trackd with a baseline within one run, as machines drift between runs.
#pragma once

#include <functional>
#include <string>

namespace trackd {

class Report {
 public:
  // Each function does the same `operations` once, and returns a sum of its answers. The sums must
  // agree, which shows that both did the work. They take turns, and the median ratio is reported.
  void Compare(const std::string& name, size_t operations, double target_ratio,
               const std::function<double()>& ours, const std::function<double()>& baseline);

  // A cost that has no baseline.
  static void Time(const std::string& name, size_t operations, const std::function<double()>& work);

  static void Heading(const std::string& title, const std::string& baseline = "");

  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

void BenchNearest(Report& report);
void BenchSnap(Report& report);
void BenchQueries(Report& report);
void BenchEdits(Report& report);

}  // namespace trackd
