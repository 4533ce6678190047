#include "tests/support/checks.h"

namespace trackd {

testing::AssertionResult FailsWith(const absl::Status& status, const Reason& reason,
                                   std::string_view words) {
  if (status.code() == reason.code && ReasonOf(status) == reason.name)
    return Has(MessageOf(status), words);
  return testing::AssertionFailure() << "expected " << reason.name << ", but got " << status;
}

testing::AssertionResult Near(const Vec3& actual, const Vec3& expected, double tolerance) {
  if (Distance(actual, expected) <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(actual) << " is not within "
                                     << tolerance << " of " << testing::PrintToString(expected);
}

testing::AssertionResult Has(std::string_view text, std::string_view words) {
  if (text.find(words) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << words << "\" is not in: " << text;
}

}  // namespace trackd
