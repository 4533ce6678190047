#include "client/trackbot/entries.h"

#include <random>

#include "core/base/errors.h"
#include "core/base/random.h"

namespace trackd {

namespace {

// A larger field shares its drivers, and each route costs the server a speed envelope.
constexpr size_t kMostBotDrivers = 1024;
constexpr size_t kMostBotRoutes = 32;

std::vector<double> DrawSkills(const RaceOptions& options, size_t count) {
  std::vector<double> skills(options.skills.empty() ? 0 : count);
  std::mt19937_64 random(options.seed);
  for (double& skill : skills)
    skill = std::lerp(options.skills.front(), options.skills.back(), UniformFromBits(random()));
  if (options.fastest_last) std::ranges::sort(skills);
  return skills;
}

}  // namespace

absl::StatusOr<Drivers> ChooseDrivers(const BotConnection& connection, const RaceOptions& options) {
  const size_t vehicles = std::max<size_t>(1, options.vehicles.size());
  const auto whole_turns = [&](size_t most) {
    return std::max<size_t>(1, most / vehicles) * vehicles;
  };
  const size_t drawn = std::min<size_t>(options.cars, whole_turns(kMostBotDrivers));
  const std::vector<double> skills = DrawSkills(options, drawn);
  std::vector<v1::Route> routes(std::min(drawn, whole_turns(kMostBotRoutes)));
  for (size_t car = 0; car < routes.size(); ++car) {
    v1::ChooseRouteRequest wish;
    wish.set_seed(options.seed * kMostBotRoutes + car);
    wish.set_reversed(options.reversed);
    wish.set_branch_chance(options.branch_chance);
    ASSIGN_OR_RETURN(const v1::ChooseRouteResponse chosen, connection.Call(wish));
    routes[car] = chosen.route();
  }
  Drivers drivers;
  drivers.indexes.resize(options.cars);
  std::map<std::string, std::uint32_t> known;
  for (size_t car = 0; car < drawn; ++car) {
    v1::Driver driver;
    if (!options.vehicles.empty()) driver.set_vehicle(options.vehicles[car % vehicles]);
    driver.set_line(options.line);
    if (!skills.empty()) driver.set_skill(skills[car]);
    *driver.mutable_route() = routes[car % routes.size()];
    if (options.style.ByteSizeLong() > 0) {
      *driver.mutable_style() = options.style;
      driver.mutable_style()->set_seed(options.seed);
    }
    const auto [entry, is_new] = known.try_emplace(driver.SerializeAsString(), known.size());
    if (is_new) *drivers.list.Add() = driver;
    drivers.indexes[car] = entry->second;
  }
  for (size_t car = drawn; car < drivers.indexes.size(); ++car)
    drivers.indexes[car] = drivers.indexes[car % drawn];
  return drivers;
}

absl::StatusOr<std::uint64_t> FreeBlockOfIds(const BotConnection& connection,
                                             std::uint64_t first_id) {
  constexpr std::uint64_t kIdsInBlock = 20'000;
  std::set<std::uint64_t> taken;
  v1::ListBodiesRequest request;
  request.set_page_size(1000);
  do {
    ASSIGN_OR_RETURN(const v1::ListBodiesResponse page, connection.Call(request));
    for (const auto& entry : page.entries()) taken.insert((entry.body().id() - 1) / kIdsInBlock);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  std::uint64_t block = first_id / kIdsInBlock + 1;
  while (taken.contains(block)) ++block;
  return block * kIdsInBlock + 1;
}

absl::StatusOr<std::vector<v1::Spot>> FetchGrid(const BotConnection& connection,
                                                const RaceOptions& options) {
  const int most_spots = options.traffic ? 1024 : 32;
  v1::GetGridRequest request;
  double longest_m = 0;
  for (const std::string& name : options.vehicles) {
    ASSIGN_OR_RETURN(const Vehicle vehicle,
                     FindVehicle(name, connection.state().workspace.vehicles));
    if (vehicle.length_m > longest_m) request.set_vehicle(name);
    longest_m = std::max(longest_m, vehicle.length_m);
  }
  request.set_reversed(options.reversed);
  request.set_columns(options.cars > 1 ? 2 : 1);
  // The cars run on the interfaces, so the meshes are nothing to them.
  request.mutable_ground()->set_ignore_meshes(true);
  for (int count = std::min(options.cars, most_spots);; count /= 2) {
    request.set_count(count);
    const absl::StatusOr<v1::GetGridResponse> grid = connection.Call(request);
    if (grid.ok()) return std::vector(grid->spots().begin(), grid->spots().end());
    if (count == 1 || ReasonOf(grid.status()) != reason::kNoRoom.name)
      return Within("the starting grid", grid.status());
  }
}

}  // namespace trackd
