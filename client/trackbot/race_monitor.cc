#include "client/trackbot/race_monitor.h"

#include <fmt/core.h>

#include "core/race/timing/progress.h"

namespace trackd {
namespace {

constexpr double kStuckS = 30;
constexpr double kJammedS = 120;  // For a car that waits for others, while none of them gets on.

std::string BodyName(const v1::CarAnswers& answers, std::uint64_t id, std::uint64_t first_id) {
  const bool is_ours = id >= first_id && std::cmp_less(id - first_id, answers.hindrances_size());
  return fmt::format("body {}{}", id, is_ours ? fmt::format(" (car {})", id - first_id) : "");
}

std::string WaitedFor(const v1::CarAnswers& answers, int index, std::uint64_t first_id) {
  const std::uint64_t id = answers.yields_to_ids(index);
  std::string body = BodyName(answers, id, first_id);
  if (answers.hindrances(index) != v1::HINDRANCE_NO_ROOM) return body;
  return id == 0 ? "room" : fmt::format("room, as {} is in the way", body);
}

}  // namespace

absl::Status RaceMonitor::CheckProgress(Bot& bot, const v1::CarAnswers& answers, int index,
                                        std::uint64_t first_id, double now_s) {
  bot.progress_m = answers.progress_m(index);
  if (bot.progress_m > bot.furthest_m + bot.car->body().vehicle.length_m / 10) {
    bot.furthest_m = bot.progress_m;
    bot.furthest_s = any_got_on_s_ = now_s;
  }
  const v1::Hindrance hindrance = HindranceOf(answers, index);
  if (hindrance == v1::HINDRANCE_HELD || bot.pit_state == v1::PIT_STATE_STOPPED)
    bot.furthest_s = any_got_on_s_ = now_s;
  if (hindrance != v1::HINDRANCE_NONE) {
    bot.furthest_s = now_s;
    if (now_s - any_got_on_s_ <= kJammedS) return absl::OkStatus();
    return absl::FailedPreconditionError(fmt::format(
        "no car has got on for {} s; car {} waits at station {:.1f} m of path {} for {}{}",
        kJammedS, index, answers.station_m(index), answers.path_ids(index),
        WaitedFor(answers, index, first_id),
        hindrance == v1::HINDRANCE_STANDSTILL ? ", in a standstill that cannot clear" : ""));
  }
  if (now_s - bot.furthest_s <= kStuckS) return absl::OkStatus();
  const std::uint64_t rival_id = answers.rival_ids().empty() ? 0 : answers.rival_ids(index);
  return absl::FailedPreconditionError(fmt::format(
      "car {} has been stuck for {} s at station {:.1f} m of path {}, where the target speed "
      "is {:.1f} m/s{}",
      index, kStuckS, answers.station_m(index), answers.path_ids(index),
      answers.target_speed_mps(index),
      rival_id == 0 ? ""
                    : fmt::format("; {} is in its way", BodyName(answers, rival_id, first_id))));
}

void RaceMonitor::CountContacts(std::span<Bot> bots) {
  std::vector<const Car*> cars;
  cars.reserve(bots.size());
  for (const Bot& bot : bots) cars.push_back(bot.races() ? &bot.car->body() : nullptr);
  const CarPairs before = std::exchange(touching_, TouchingPairs(cars));
  for (const auto& [a, b] : touching_) {
    if (before.contains({a, b})) continue;
    const double closing_mps =
        Dot(bots[a].car->Velocity() - bots[b].car->Velocity(), *cars[a]->ContactNormal(*cars[b]));
    for (CarResult* result : {&bots[a].result, &bots[b].result}) {
      ++result->contacts;
      result->hardest_contact_mps = std::max(result->hardest_contact_mps, closing_mps);
    }
  }
}

void RaceMonitor::CountOvertakes(std::span<Bot> bots) {
  std::vector<double> progress_m;
  progress_m.reserve(bots.size());
  for (const Bot& bot : bots) progress_m.push_back(bot.races() ? bot.progress_m : kNoValue);
  order_.Note(progress_m, bots[0].car->body().vehicle.length_m,
              [&](size_t car) { ++bots[car].result.overtakes; });
}

}  // namespace trackd
