#include "core/track/model/rail_marks.h"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

constexpr std::string_view kPrefix = "rail.";
constexpr double kMaxSeconds = 86'400;

absl::Status ReadSeconds(std::string_view key, std::string_view text, double& seconds) {
  seconds = ParseNumber(text).value_or(-1);
  if (seconds >= 0 && seconds <= kMaxSeconds) return absl::OkStatus();
  return Invalid("{} is {}; it must be from 0 to {} seconds", key, Quote(text), kMaxSeconds);
}

absl::Status ReadFlag(std::string_view key, std::string_view text, bool& flag) {
  flag = text == "true";
  if (flag || text == "false") return absl::OkStatus();
  return Invalid("{} is {}; it must be true or false", key, Quote(text));
}

absl::Status ReadCars(std::string_view text, RailSpawn& spawn) {
  const std::vector<std::string> ends = absl::StrSplit(std::string(text), '-');
  const double least = ParseNumber(ends.front()).value_or(0);
  const double most = ParseNumber(ends.back()).value_or(0);
  if (!(ends.size() <= 2 && least >= 1 && least <= most && most <= kMaxTrainCars &&
        least == std::floor(least) && most == std::floor(most))) {
    return Invalid("{} is {}; it must be a number of cars from 1 to {}, or a range such as 2-5",
                   kRailSpawn, Quote(text), kMaxTrainCars);
  }
  spawn.least_cars = static_cast<int>(least);
  spawn.most_cars = static_cast<int>(most);
  return absl::OkStatus();
}

absl::Status ReadMark(const std::string& key, const std::string& text, RailMarks& marks,
                      RailSpawn& spawn) {
  if (key == kRailName) return absl::OkStatus();
  if (key == kRailSpawn) return ReadCars(text, spawn);
  if (key == kRailEvery) return ReadSeconds(key, text, spawn.every_s);
  if (key == kRailReversed) return ReadFlag(key, text, spawn.reversed);
  if (key == kRailStation) return ReadSeconds(key, text, marks.halt_s.emplace());
  if (key == kRailSink) return ReadFlag(key, text, marks.sink);
  return Invalid(
      "attribute {} is unknown; those that start with \"{}\" are {}", Quote(key), kPrefix,
      fmt::join(
          std::array{kRailName, kRailSpawn, kRailEvery, kRailReversed, kRailStation, kRailSink},
          ", "));
}

}  // namespace

absl::StatusOr<RailMarks> ReadRailMarks(const Attributes& attributes) {
  RailMarks marks;
  RailSpawn spawn;
  for (const auto& [key, text] : attributes.map()) {
    if (key.starts_with(kPrefix)) RETURN_IF_ERROR(ReadMark(key, text, marks, spawn));
  }
  if (attributes.map().contains(kRailSpawn)) marks.spawn = spawn;
  return marks;
}

bool HasRailMarks(const Interface& iface) {
  const RailMarks marks = ReadRailMarks(iface.attributes).value_or(RailMarks{});
  return marks.spawn || marks.halt_s || marks.sink;
}

bool IsLineEnd(const Interface& iface) {
  const RailMarks marks = ReadRailMarks(iface.attributes).value_or(RailMarks{});
  return marks.spawn || marks.sink;
}

Attributes WithSpawnReversed(const Attributes& attributes) {
  const std::optional<RailSpawn> spawn = ReadRailMarks(attributes).value_or(RailMarks{}).spawn;
  if (!spawn) return attributes;
  Attributes::Map map = attributes.map();
  map.erase(kRailReversed);
  if (!spawn->reversed) map[kRailReversed] = "true";
  return Attributes(std::move(map));
}

std::string RailNameOf(const Interface& iface) {
  const auto found = iface.attributes.map().find(kRailName);
  return found != iface.attributes.map().end() ? found->second : "";
}

}  // namespace trackd
