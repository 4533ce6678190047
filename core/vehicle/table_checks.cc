#include "core/vehicle/table_checks.h"

#include <span>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr double kLeastLimitMps2 = 0.01;
constexpr double kMostTableValue = 1e4;

absl::Status CheckAxis(const char* name, const std::vector<double>& axis, size_t most) {
  if (axis.empty()) return Invalid("{} is empty; it needs at least one value", name);
  if (axis.size() > most)
    return Error(reason::kLimitExceeded, "{} has {} values; the most is {}", name, axis.size(),
                 most);
  for (size_t i = 0; i < axis.size(); ++i) {
    if (const absl::Status status = CheckRange(name, axis[i], 0, kMostTableValue); !status.ok())
      return Within(fmt::format("value {}", i + 1), status);
    if (i > 0 && axis[i] < axis[i - 1] + 1e-6) {
      return Invalid("{} has {} after {}, as value {}; its values must rise", name, axis[i],
                     axis[i - 1], i + 1);
    }
  }
  return absl::OkStatus();
}

// The axes of one table, which have been checked. A curve has no loads.
struct TableAxes {
  size_t RowSize() const { return std::max<size_t>(1, loads.size()); }

  std::string PlaceOf(size_t index) const {
    std::string speed = fmt::format("at {} m/s", speeds[index / RowSize()]);
    if (loads.empty()) return speed;
    return fmt::format("{} and a load of {} m/s^2", speed, loads[index % RowSize()]);
  }

  absl::Status Check(const char* name, const std::vector<double>& column, double low,
                     double high = kMostTableValue) const {
    const size_t size = speeds.size() * RowSize();
    if (column.size() != size) {
      return Invalid("{} has {} values; it needs {}, one for each speed{}{}", name, column.size(),
                     size, loads.empty() ? "" : " and load",
                     column.size() < size ? ", and has none " + PlaceOf(column.size()) : "");
    }
    for (size_t i = 0; i < size; ++i) {
      // Tyres that have no load may have no grip.
      const bool unloaded = low == kLeastLimitMps2 && !loads.empty() && loads[i % RowSize()] == 0;
      const absl::Status status = CheckRange(name, column[i], unloaded ? 0 : low, high);
      if (!status.ok()) return Within(PlaceOf(i), status);
    }
    return absl::OkStatus();
  }

  std::span<const double> speeds;
  std::span<const double> loads;
};

absl::Status CheckTable(const EngineCurve& curve) {
  RETURN_IF_ERROR(CheckAxis("speed_mps", curve.speed_mps, kMaxTableRows));
  const TableAxes axes{curve.speed_mps};
  RETURN_IF_ERROR(axes.Check("drive_mps2", curve.drive_mps2, 0));
  if (std::ranges::max(curve.drive_mps2) >= kLeastLimitMps2) return absl::OkStatus();
  return Invalid("drive_mps2 is under {} at every speed, so the vehicle could not move",
                 kLeastLimitMps2);
}

absl::Status CheckTable(const TyreCurve& curve) {
  RETURN_IF_ERROR(CheckAxis("speed_mps", curve.speed_mps, kMaxTyreSpeeds));
  const TableAxes axes{curve.speed_mps};
  RETURN_IF_ERROR(axes.Check("braking_mps2", curve.braking_mps2, kLeastLimitMps2));
  return axes.Check("lateral_mps2", curve.lateral_mps2, kLeastLimitMps2);
}

absl::Status CheckTable(const GripTable& table) {
  RETURN_IF_ERROR(CheckAxis("speed_mps", table.speed_mps, kMaxTyreSpeeds));
  RETURN_IF_ERROR(CheckAxis("load_mps2", table.load_mps2, kMaxTableRows));
  if (table.speed_mps.size() * table.load_mps2.size() > kMaxTableRows) {
    return Error(reason::kLimitExceeded, "it has {} speeds by {} loads; the most is {} pairs",
                 table.speed_mps.size(), table.load_mps2.size(), kMaxTableRows);
  }
  if (table.load_mps2.back() == 0)
    return Invalid("load_mps2 is 0 throughout; it is {} on level ground", kGravityMps2);
  const TableAxes axes{table.speed_mps, table.load_mps2};
  RETURN_IF_ERROR(axes.Check("drive_mps2", table.drive_mps2, -kMostTableValue));
  RETURN_IF_ERROR(axes.Check("braking_mps2", table.braking_mps2, kLeastLimitMps2));
  RETURN_IF_ERROR(axes.Check("lateral_mps2", table.lateral_mps2, kLeastLimitMps2));
  // Solvers that fit an exponent of 1 leave it a little under.
  RETURN_IF_ERROR(axes.Check("exponent", table.exponent, 0.999, 100));
  const double drive_mps2 = PlaceInTable(table, 0.0, kGravityMps2).Read(table.drive_mps2);
  if (drive_mps2 > 0) return absl::OkStatus();
  return Invalid("at {} m/s on level ground drive_mps2 is {:.3g}, so the vehicle could not move",
                 table.speed_mps.front(), drive_mps2);
}

template <typename Table>
absl::Status CheckTableIfSet(const char* name, const Shared<Table>& table) {
  return table ? Within(name, CheckTable(*table)) : absl::OkStatus();
}

}  // namespace

absl::Status CheckTables(const Vehicle& vehicle) {
  RETURN_IF_ERROR(CheckTableIfSet("engine_curve", vehicle.engine_curve));
  RETURN_IF_ERROR(CheckTableIfSet("tyre_curve", vehicle.tyre_curve));
  return CheckTableIfSet("grip_table", vehicle.grip_table);
}

void MatchNumbersToTables(Vehicle& vehicle) {
  if (!CheckTables(vehicle).ok()) return;
  const GripTable* table = vehicle.grip_table ? &*vehicle.grip_table : nullptr;
  if (table != nullptr || vehicle.tyre_curve) {
    const double speed_mps =
        (table != nullptr ? table->speed_mps : vehicle.tyre_curve->speed_mps).back() / 3;
    vehicle.lateral_grip_mps2 =
        std::max(kLeastLimitMps2, LateralLimitMps2(vehicle, {}, Square(speed_mps)));
    vehicle.braking_mps2 =
        std::max(kLeastLimitMps2, BrakingLimitMps2(vehicle, {}, Square(speed_mps)));
  }
  if (table != nullptr || vehicle.engine_curve) {
    const std::vector<double>& speeds =
        table != nullptr ? table->speed_mps : vehicle.engine_curve->speed_mps;
    double drive_mps2 = kLeastLimitMps2;
    double power_w_per_kg = 0;
    const auto note = [&](double speed_mps) {
      const double push_mps2 = EngineMps2(vehicle, speed_mps);
      drive_mps2 = std::max(drive_mps2, push_mps2);
      power_w_per_kg = std::max(power_w_per_kg, push_mps2 * speed_mps);
    };
    std::ranges::for_each(speeds, note);
    if (speeds.size() == 1) note(vehicle.top_speed_mps);
    vehicle.drive_mps2 = drive_mps2;
    vehicle.power_w_per_kg = std::clamp(power_w_per_kg, 0.01, 1e6);
  }
}

}  // namespace trackd
