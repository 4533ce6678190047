#include "client/trackbot/reports.h"

#include <fmt/ranges.h>

#include <fmt/format.h>

namespace trackd {
namespace {

// A key and its value with a comma before them, or nothing.
std::string LearnedJson(const CarResult& car) {
  if (!car.learned) return "";
  const v1::Vehicle& vehicle = car.learned->vehicle();
  return fmt::format(
      R"(,"learned":{{"lateral_grip_mps2":{:.4g},"braking_mps2":{:.4g},"drive_mps2":{:.4g},)"
      R"("power_w_per_kg":{:.4g},"drag_per_m":{:.4g},"downforce_per_m":{:.4g},"delay_s":{:.3f}}})",
      vehicle.lateral_grip_mps2(), vehicle.braking_mps2(), vehicle.drive_mps2(),
      vehicle.power_w_per_kg(), vehicle.drag_per_m(), vehicle.downforce_per_m(),
      car.learned->delay_s());
}

std::string RaceJson(const std::vector<CarResult>& results) {
  std::vector<std::string> cars;
  cars.reserve(results.size());
  for (const CarResult& car : results) {
    // A vehicle's name has nothing in it to escape.
    cars.push_back(fmt::format(
        R"({{"vehicle":"{}","skill":{:.3f},"place":{},"laps":{},"best_lap_s":{:.3f},"lap_times_s":[{:.3f}],)"
        R"("ticks":{},"off_track_ticks":{},"contacts":{},"respawns":{},"overtakes":{},)"
        R"("spins":{},"recoveries":{},"promised_lap_s":{:.3f},"possible_lap_s":{:.3f},)"
        R"("hardest_contact_mps":{:.2f},"invalid_laps":[{}],"pit_stops":{}{}}})",
        car.vehicle, car.skill, car.place, car.laps_s.size(), car.BestLapS(),
        fmt::join(car.laps_s, ","), car.ticks, car.off_track_ticks, car.contacts, car.respawns,
        car.overtakes, car.spins, car.recoveries, car.promised_lap_s, car.possible_lap_s,
        car.hardest_contact_mps, fmt::join(car.invalid_laps, ","), car.pit_stops,
        LearnedJson(car)));
  }
  return fmt::format("{{\"cars\":[{}]}}\n", fmt::join(cars, ","));
}

std::string LapTable(const std::vector<CarResult>& results) {
  size_t width = std::string_view("VEHICLE").size();
  for (const CarResult& car : results) width = std::max(width, car.vehicle.size());
  const auto row = [&](const auto& place, const auto& index, const auto& vehicle,
                       const auto&... rest) {
    return fmt::format("{:>5}  {:>3}  {:<{}}", place, index, vehicle, width) +
           fmt::format("  {:>4}  {:>9}  {:>9}  {:>9}  {:>15}  {:>5}  {:>10}  {:>8}  {:>9}  {:>5}\n",
                       rest...);
  };
  std::vector<std::string> rows(results.size() + 1);
  rows[0] = row("PLACE", "CAR", "VEHICLE", "LAPS", "BEST LAP", "LAST LAP", "PROMISED",
                "OFF-TRACK TICKS", "SPINS", "RECOVERIES", "CONTACTS", "OVERTAKES", "SKILL");
  for (size_t i = 0; i < results.size(); ++i) {
    const CarResult& car = results[i];
    const bool lapped = !car.laps_s.empty();
    rows[car.place] =
        row(car.place, i, car.vehicle, car.laps_s.size(),
            car.BestLapS() > 0 ? fmt::format("{:.2f} s", car.BestLapS()) : "-",
            lapped ? fmt::format("{:.2f} s", car.laps_s.back()) : "-",
            car.promised_lap_s > 0 ? fmt::format("{:.2f} s", car.promised_lap_s) : "-",
            car.off_track_ticks, car.spins, car.recoveries, car.contacts, car.overtakes,
            fmt::format("{:.2f}", car.skill));
  }
  return fmt::to_string(fmt::join(rows, ""));
}

}  // namespace

std::string RaceReport(const std::vector<CarResult>& results, bool json) {
  return json ? RaceJson(results) : LapTable(results);
}

std::string LoadReport(const LoadResult& result, int cars, bool json) {
  const Latencies& latencies = result.latencies;
  const double rate = static_cast<double>(latencies.count()) / result.seconds;
  const auto ms = [&](double share) { return 1000 * latencies.QuantileS(share); };
  constexpr const char* kJson =
      R"({{"batches":{},"seconds":{:.3f},"batches_per_s":{:.1f},"cars_per_s":{:.0f},"latency_ms":)"
      R"({{"p50":{:.4f},"p90":{:.4f},"p99":{:.4f},"p999":{:.4f},"max":{:.4f}}}}})"
      "\n";
  constexpr const char* kText =
      "{} batches in {:.1f} s: {:.0f} batches/s, {:.0f} cars/s\n"
      "latency in ms: p50 {:.3f}, p90 {:.3f}, p99 {:.3f}, p99.9 {:.3f}, max {:.3f}\n";
  return fmt::format(fmt::runtime(json ? kJson : kText), latencies.count(), result.seconds, rate,
                     rate * cars, ms(0.5), ms(0.9), ms(0.99), ms(0.999), ms(1));
}

std::string TrainsReport(const TrainsResult& result, bool json) {
  constexpr const char* kJson =
      R"({{"seconds":{:.2f},"spawned":{},"vanished":{},"halts":{},"distance_m":{:.3f},"switch_throws":{},)"
      R"("contacts":{},"splits":{},"standstills":{},"longest_wait_s":{:.2f}}})"
      "\n";
  constexpr const char* kText =
      "in {:.0f} s, trains: {} appeared, {} vanished, {} halts, {:.0f} m run; switches thrown: {}\n"
      "contacts: {}, split trains: {}, standstills: {}, longest wait: {:.1f} s\n";
  return fmt::format(fmt::runtime(json ? kJson : kText), result.seconds, result.spawned,
                     result.vanished, result.halts, result.distance_m, result.switch_throws,
                     result.contacts, result.splits, result.standstills, result.longest_wait_s);
}

std::string TelemetryHeader() {
  return "time_s,car,x_m,y_m,z_m,heading_rad,speed_mps,target_speed_mps,steer_rad,path_id,"
         "station_m,lateral_m,progress_m,laps,place,on_track,traffic_speed_mps,lane,"
         "vx_mps,vy_mps,vz_mps,yaw_rate_rps,wheel_angle_rad,throttle,brake\n";
}

std::string TelemetryRow(const Tick& tick) {
  const Car& car = tick.car;
  const v1::CarAnswers& a = tick.answers;
  const int i = tick.index;
  const bool in_traffic = !a.lanes().empty();
  const bool has_controls = !a.throttle().empty();
  const double steer_rad = has_controls ? a.wheel_angle_rad(i) : a.steer_rad(i);
  return fmt::format(
      "{:.4f},{},{:.3f},{:.3f},{:.3f},{:.4f},{:.3f},{:.3f},{:.4f},{},{:.3f},{:.3f},{:.3f},{},{},"
      "{:d},{:.3f},{},{:.3f},{:.3f},{:.3f},{:.4f},{:.4f},{}\n",
      tick.time_s, i, car.position.x, car.position.y, car.position.z,
      std::atan2(car.Forward().x, car.Forward().z), car.speed_mps, a.target_speed_mps(i), steer_rad,
      a.path_ids(i), a.station_m(i), a.lateral_m(i), a.progress_m(i), a.laps(i), a.places(i),
      tick.on_track, in_traffic ? a.traffic_speed_mps(i) : a.target_speed_mps(i),
      in_traffic ? static_cast<int>(a.lanes(i)) : 0, tick.velocity.x, tick.velocity.y,
      tick.velocity.z, tick.yaw_rate_rps, steer_rad,
      has_controls ? fmt::format("{:.3f},{:.3f}", a.throttle(i), a.brake(i)) : "0,0");
}

}  // namespace trackd
