// Assertions on statuses and vectors.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <stdexcept>

#include "core/base/errors.h"
#include "core/geometry/vec3.h"

namespace trackd {

inline void PrintTo(const Vec3& v, std::ostream* out) {
  *out << fmt::format("({}, {}, {})", v.x, v.y, v.z);
}

// The value; an error ends the test as a failure.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// Whether it is an error of this reason whose message has `words` in it.
testing::AssertionResult FailsWith(const absl::Status& status, const Reason& reason,
                                   std::string_view words = "");

template <typename T>
testing::AssertionResult FailsWith(const absl::StatusOr<T>& result, const Reason& reason,
                                   std::string_view words = "") {
  return FailsWith(result.status(), reason, words);
}

testing::AssertionResult Near(const Vec3& actual, const Vec3& expected, double tolerance = 1e-9);
testing::AssertionResult Has(std::string_view text, std::string_view words);

}  // namespace trackd
