// Solves A x = b for a symmetric matrix whose entries lie near its diagonal, as they do when each
// point of a line is tied only to its neighbours. The optimiser solves one in each Newton step. It
// uses Eigen's sparse Cholesky factorisation, and keeps Eigen's headers out of its callers.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace trackd {

// Variables are eliminated in their own order, which keeps a band a band.
class BandedSystem {
 public:
  // The diagonal and the `coupled` pairs are the entries that may be other than zero.
  BandedSystem(int size, std::span<const std::pair<int, int>> coupled);
  ~BandedSystem();

  // Where the one entry for both (a, b) and (b, a) is kept.
  int PlaceOf(int a, int b) const;
  std::span<double> entries();

  // Solves for `values`, in place. False, and no change, unless the matrix is positive definite.
  bool Solve(std::span<double> values);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace trackd
