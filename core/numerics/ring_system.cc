#include "core/numerics/ring_system.h"

#include <algorithm>
#include <cmath>

namespace trackd {

bool RingSystem::Factorise(std::span<const Column> columns, std::span<const double> diagonal) {
  Load(columns, diagonal);
  return EliminateBand() && EliminateCorner();
}

void RingSystem::Load(std::span<const Column> columns, std::span<const double> diagonal) {
  const size_t size = columns.size();
  outer_ = std::min(size, kReach);
  inner_ = size - outer_;
  // Spare rows at the end save a test in each loop.
  band_.resize(inner_ + kReach);
  border_.assign(inner_ + kReach, {});
  corner_ = {};
  for (size_t j = 0; j < inner_; ++j) {
    band_[j] = columns[j];
    band_[j][0] += diagonal[j];
  }
  std::ranges::fill(std::span(band_).last(kReach), Column{});
  for (size_t j = inner_ - std::min(inner_, kReach); j < size; ++j) {
    if (j >= inner_) corner_[j - inner_][j - inner_] += diagonal[j];
    for (size_t d = 0; d <= kReach; ++d) {
      if (j + d < inner_) continue;
      if (j < inner_) band_[j][d] = 0;
      const size_t low = std::min(j, (j + d) % size);
      const size_t high = std::max(j, (j + d) % size) - inner_;
      (low < inner_ ? border_[low][high] : corner_[high][low - inner_]) +=
          columns[j][d] * (d > 0 && d % size == 0 ? 2 : 1);
    }
  }
}

bool RingSystem::EliminateBand() {
  // A tie that has faded this far is lost in rounding. Carried on, it would reach the numbers just
  // above zero, on which processors are slow.
  constexpr double kFaded = 1e-36;
  Border least{};
  for (size_t c = 0; c < outer_; ++c) least[c] = kFaded * std::abs(corner_[c][c]);
  faded_ = kReach;
  for (size_t j = 0; j < inner_; ++j) {
    const Column column = band_[j];
    if (!(column[0] > 0)) return false;
    Column factors{1 / column[0]};
#pragma GCC unroll 8
    for (size_t d = 1; d <= kReach; ++d) factors[d] = column[d] * factors[0];
#pragma GCC unroll 8
    for (size_t d = 1; d <= kReach; ++d) {
#pragma GCC unroll 8
      for (size_t e = d; e <= kReach; ++e) band_[j + d][e - d] -= factors[e] * column[d];
    }
    band_[j] = factors;
    if (!HasBorder(j)) continue;

    const Border ties = border_[j];
    for (size_t c = 0; c < kReach; ++c) {
      const double factor = ties[c] * factors[0];
      if (factor * ties[c] > least[c]) faded_ = j + kReach + 1;
      for (size_t e = 0; e < kReach; ++e) corner_[c][e] -= factor * ties[e];
      for (size_t e = 0; e < kReach; ++e) border_[j + c + 1][e] -= factors[c + 1] * ties[e];
      border_[j][c] = factor;
    }
  }
  return true;
}

bool RingSystem::EliminateCorner() {
  for (size_t c = 0; c < outer_; ++c) {
    if (!(corner_[c][c] > 0)) return false;
    for (size_t row = outer_ - 1; row > c; --row) {
      const double factor = corner_[row][c] / corner_[c][c];
      for (size_t e = c + 1; e <= row; ++e) corner_[row][e] -= factor * corner_[e][c];
      corner_[row][c] = factor;
    }
  }
  return true;
}

void RingSystem::Solve(std::span<double> values) const {
  Border outer{};
  std::ranges::copy(values.last(outer_), outer.begin());

  // What the variables before this one take from it and from the next few.
  Border carried{};
  for (size_t j = 0; j < inner_; ++j) {
    const double value = values[j] - carried[0];
#pragma GCC unroll 8
    for (size_t d = 1; d < kReach; ++d) carried[d - 1] = carried[d] + band_[j][d] * value;
    carried.back() = band_[j].back() * value;
    values[j] = value * band_[j][0];
    if (!HasBorder(j)) continue;
    for (size_t c = 0; c < kReach; ++c) outer[c] -= border_[j][c] * value;
  }
  for (size_t c = 0; c < outer_; ++c) {
    for (size_t e = 0; e < c; ++e) outer[c] -= corner_[c][e] * outer[e];
  }
  for (size_t c = outer_; c-- > 0;) {
    outer[c] /= corner_[c][c];
    for (size_t row = c + 1; row < outer_; ++row) outer[c] -= corner_[row][c] * outer[row];
    values[inner_ + c] = outer[c];
  }
  Border later{};
  for (size_t j = inner_; j-- > 0;) {
    double value = values[j];
    if (HasBorder(j)) {
      for (size_t c = 0; c < kReach; ++c) value -= border_[j][c] * outer[c];
    }
#pragma GCC unroll 8
    for (size_t d = kReach; d > 0; --d) value -= band_[j][d] * later[d - 1];
#pragma GCC unroll 8
    for (size_t d = kReach - 1; d > 0; --d) later[d] = later[d - 1];
    values[j] = later[0] = value;
  }
}

}  // namespace trackd
