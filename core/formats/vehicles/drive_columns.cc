#include "core/formats/vehicles/drive_columns.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

// Loggers repeat their channels, so the first column of the first of these meanings is taken.
std::optional<size_t> FirstColumnMeaning(const ColumnTable& table,
                                         std::initializer_list<std::string_view> meanings) {
  for (const std::string_view meaning : meanings) {
    for (const size_t column : table.filled_columns()) {
      if (table.headings()[column].meaning == meaning) return column;
    }
  }
  return std::nullopt;
}

// The first column whose name has this word, and if `text` is given, that too.
std::optional<size_t> FirstColumnWithWord(const ColumnTable& table, std::string_view word,
                                          std::string_view text = "") {
  for (const size_t column : table.filled_columns()) {
    const Heading& heading = table.headings()[column];
    if (heading.HasWord(word) && LowerCase(heading.text).find(text) != std::string::npos)
      return column;
  }
  return std::nullopt;
}

absl::Status FindDrivePoint(const ColumnTable& table, DriveColumns& columns) {
  const absl::StatusOr<PointColumns> named = PointColumns::Named(table);
  if (named.ok()) {
    columns.point = *named;
    return absl::OkStatus();
  }
  // Such as ROS's "field.pose.pose.position.x".
  for (const std::string_view text : {"position", "pos", "location", "coord"}) {
    const std::optional<size_t> x = FirstColumnWithWord(table, "x", text);
    const std::optional<size_t> y = FirstColumnWithWord(table, "y", text);
    const std::optional<size_t> z = FirstColumnWithWord(table, "z", text);
    if (!x || (!y && !z) || table.Has({"x"})) continue;
    columns.point = {*x, y ? *y : *z, y ? z : std::nullopt};
    return absl::OkStatus();
  }
  const auto north = FirstColumnMeaning(table, {"latitude", "lat", "gps latitude", "gps lat"});
  const auto east = FirstColumnMeaning(table, {"longitude", "lon", "long", "lng", "gps longitude",
                                               "gps lon", "gps long", "gps lng"});
  if (!north || !east) return named.status();
  columns.point = {
      *east,
      *north,
      {},
      FirstColumnMeaning(table, {"altitude", "alt", "elevation", "height", "gps altitude"})};
  columns.in_degrees = true;
  return absl::OkStatus();
}

std::vector<size_t> DriveSpeedColumns(const ColumnTable& table) {
  if (const std::optional<size_t> speed =
          FirstColumnMeaning(table, {"gps speed", "ground speed", "speed", "v", "velocity", "vel",
                                     "vehicle speed", "car speed"}))
    return {*speed};
  std::vector<size_t> parts;
  for (const std::string axis : {"x", "y", "z"}) {
    if (const std::optional<size_t> part = FirstColumnMeaning(
            table, {"v" + axis, "v " + axis, "vel " + axis, "velocity " + axis, "speed " + axis}))
      parts.push_back(*part);
  }
  return parts;
}

}  // namespace

absl::StatusOr<DriveColumns> DriveColumns::Named(const ColumnTable& table) {
  if (!table.has_header()) {
    return Error(
        reason::kBadFile,
        "no header names the columns; a log of a drive needs at least time_s, x_m and y_m");
  }
  DriveColumns columns;
  std::optional<size_t> time = FirstColumnMeaning(
      table,
      {"time", "t", "timestamp", "stamp", "elapsed", "session time", "sec", "secs", "seconds"});
  for (const std::string_view word : {"time", "timestamp", "stamp", "laptime"}) {
    if (!time) time = FirstColumnWithWord(table, word);
  }
  if (!time) return table.BadHeader("does not name the time of each row; call it time_s");
  columns.time = *time;
  RETURN_IF_ERROR(FindDrivePoint(table, columns));
  columns.speed = DriveSpeedColumns(table);
  columns.car = FirstColumnMeaning(
      table, {"car", "car id", "car name", "car number", "driver", "vehicle", "vehicle id"});
  columns.yaw_rate = FirstColumnMeaning(table, {"yaw rate", "yawrate", "yaw velocity"});
  if (!columns.yaw_rate)
    columns.heading = FirstColumnMeaning(table, {"heading", "yaw", "psi", "course", "bearing"});
  columns.throttle = FirstColumnMeaning(
      table, {"throttle", "gas", "accelerator", "throttle pedal", "throttle input", "tps"});
  columns.brake = FirstColumnMeaning(table, {"brake", "brakes", "brake pedal", "brake input"});
  columns.steering = FirstColumnMeaning(table, {"wheel angle", "steer", "steering", "steer angle",
                                                "steering angle", "steering wheel angle"});
  return columns;
}

std::vector<std::optional<size_t>> DriveColumns::All() const {
  std::vector<std::optional<size_t>> all = {time,     point.x, point.y,  point.z, point.height, car,
                                            yaw_rate, heading, throttle, brake,   steering};
  all.insert(all.end(), speed.begin(), speed.end());
  return all;
}

}  // namespace trackd
