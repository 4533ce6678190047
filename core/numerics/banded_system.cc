#include "core/numerics/banded_system.h"

#include <Eigen/SparseCholesky>

namespace trackd {

struct BandedSystem::Parts {
  Eigen::SparseMatrix<double> upper;
  Eigen::SimplicialLLT<Eigen::SparseMatrix<double>, Eigen::Upper, Eigen::NaturalOrdering<int>>
      factors;
};

BandedSystem::BandedSystem(int size, std::span<const std::pair<int, int>> coupled)
    : parts_(std::make_unique<Parts>()) {
  std::vector<Eigen::Triplet<double>> pattern;
  pattern.reserve(size + coupled.size());
  for (int i = 0; i < size; ++i) pattern.emplace_back(i, i, 0);
  for (const auto& [a, b] : coupled) pattern.emplace_back(std::min(a, b), std::max(a, b), 0);
  parts_->upper.resize(size, size);
  parts_->upper.setFromTriplets(pattern.begin(), pattern.end());
  parts_->factors.analyzePattern(parts_->upper);
}

BandedSystem::~BandedSystem() = default;

int BandedSystem::PlaceOf(int a, int b) const {
  const int* const rows = parts_->upper.innerIndexPtr();
  const int* const column = parts_->upper.outerIndexPtr() + std::max(a, b);
  return static_cast<int>(std::lower_bound(rows + column[0], rows + column[1], std::min(a, b)) -
                          rows);
}

std::span<double> BandedSystem::entries() {
  return {parts_->upper.valuePtr(), static_cast<size_t>(parts_->upper.nonZeros())};
}

bool BandedSystem::Solve(std::span<double> values) {
  parts_->factors.factorize(parts_->upper);
  if (parts_->factors.info() != Eigen::Success) return false;
  Eigen::Map<Eigen::VectorXd> given(values.data(), static_cast<Eigen::Index>(values.size()));
  const Eigen::VectorXd solution = parts_->factors.solve(given);
  if (!solution.allFinite()) return false;
  given = solution;
  return true;
}

}  // namespace trackd
