// Takes derivatives of a logged quantity that has noise, and need not be sampled evenly.
//
// A parabola is fitted to the samples within h seconds of a time. With noise s and a sample every
// dt, the noise of its slope is s sqrt(1.5 dt / h^3), and that of its second derivative is
// s sqrt(22.5 dt / h^5). So h can be as short as the log's own noise allows.
#pragma once

#include <span>
#include <vector>

namespace trackd {

// The value below which this share of `values` lies. Zero if there are none.
double Quantile(std::vector<double> values, double share);

class NoisySeries {
 public:
  struct Fit {
    double value = 0;
    double slope = 0;
    double second_derivative = 0;
  };

  // `time_s` rises, has at least five entries, and must outlive this.
  NoisySeries(std::span<const double> time_s, std::vector<double> values);

  // The usual time from one sample to the next.
  double step_s() const { return step_s_; }

  // The h at which the first or second derivative has this much noise, and the other way round.
  double ReachFor(int derivative, double noise) const;
  double NoiseAt(int derivative, double reach_s) const;

  // At the time of sample `index`. It is zero but for the value if under three samples are in
  // reach.
  Fit At(size_t index, double reach_s) const;

 private:
  std::span<const double> time_s_;
  std::vector<double> values_;
  double step_s_ = 0;
  double noise_ = 0;  // The standard deviation of one sample.
};

}  // namespace trackd
