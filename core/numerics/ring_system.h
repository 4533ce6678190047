// Solves A x = b for a symmetric matrix whose variables stand in a ring, each tied only to the few
// on either side of it. The optimiser solves one in each Newton step. A general sparse solver takes
// several times as long, as it cannot know the band's width when it is compiled.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace trackd {

// A Cholesky factorisation, A = L D L^T, of a band with a border. The last kReach variables are the
// border, so the others form a plain band.
class RingSystem {
 public:
  static constexpr size_t kReach = 6;

  // Entry d of column j is added to A(j, i) and, unless d is 0, to A(i, j), for i = (j + d) % size.
  using Column = std::array<double, kReach + 1>;

  // Adds `diagonal` to the matrix, and factorises it. False unless it is then positive definite.
  bool Factorise(std::span<const Column> columns, std::span<const double> diagonal);

  // Solves for `values`, in place, after Factorise() has succeeded.
  void Solve(std::span<double> values) const;

 private:
  using Border = std::array<double, kReach>;

  void Load(std::span<const Column> columns, std::span<const double> diagonal);
  bool EliminateBand();
  bool EliminateCorner();

  // The ring's two ends are tied, and that tie fades along the band.
  bool HasBorder(size_t j) const { return j < faded_ || j + kReach >= inner_; }

  size_t inner_ = 0;  // How many variables are not of the border.
  size_t outer_ = 0;
  size_t faded_ = 0;
  std::vector<Column> band_;  // Once factorised, 1 / D and then L.
  std::vector<Border> border_;
  std::array<Border, kReach> corner_{};  // Its lower half.
};

}  // namespace trackd
