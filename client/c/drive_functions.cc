// The functions of trackd.h that take a drive.
#include <memory>
#include <string>

#include "client/c/answer_binder.h"
#include "client/c/batch_reader.h"
#include "client/c/values.h"
#include "core/base/thread_pool.h"
#include "core/geometry/checks.h"
#include "core/sim/batch/framed.h"
#include "core/sim/car_ticker.h"
#include "core/sim/saved_drive.h"

using namespace trackd;  // NOLINT(google-build-using-namespace): C's functions are outside it.

struct trackd_drive {
  std::shared_ptr<SharedTrack> track;
  size_t max_cars = 0;
  std::unique_ptr<ThreadPool> workers;  // Null for none.
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  std::shared_ptr<RaceControl> race = std::make_shared<RaceControl>();
  CarTicker ticker{max_cars};
  BatchReader reader;
  AnswerBinder binder;
  std::string saved;
  std::vector<BodyId> body_ids;
  BodyUpdate body_update{.expires_s = kInfinity, .max_bodies = MaxBodies(max_cars)};
};

namespace trackd {
namespace {

constexpr std::uint32_t kMostCarsOfDrive = 1 << 20;

// Runs `body` if there is a drive.
trackd_code WithDrive(const trackd_drive* drive, absl::FunctionRef<absl::Status()> body) {
  return AtBoundary([&] { return drive != nullptr ? body() : NullArgument("drive"); });
}

// Sets `errors` to the number of cars that have one, and returns the first.
absl::Status TickDrive(trackd_drive& drive, const trackd_batch* given, trackd_answers* answers,
                       size_t& errors) {
  ASSIGN_OR_RETURN(const trackd_answers wanted, ReadStruct(answers, "answers"));
  answers->error_count = 0;
  ASSIGN_OR_RETURN(const trackd_batch cars, ReadStruct(given, "batch"));
  const std::shared_ptr<const TrackRevision> latest = drive.track->Latest();
  ASSIGN_OR_RETURN(
      const CarBatch batch,
      drive.reader.Read(cars, cars.outputs | OutputsOfColumns(wanted), *latest, drive.max_cars));
  AnswerColumns columns;
  RETURN_IF_ERROR(drive.binder.Bind(batch, wanted, columns));
  ASSIGN_OR_RETURN(const CarFaults faults,
                   drive.ticker.Tick({*latest->guide, latest->pose(), drive.traffic, drive.race,
                                      drive.workers.get()},
                                     batch, columns));
  drive.binder.Finish(batch, drive.reader, faults, wanted);
  if (faults.empty()) return absl::OkStatus();
  const auto& [car, fault] = *faults.begin();
  absl::Status first =
      Within(faults.size() == 1
                 ? fmt::format("the car at index {}", car)
                 : fmt::format("{} cars have errors; the one at index {}", faults.size(), car),
             fault);
  answers->error_count = errors = faults.size();
  return first;
}

absl::StatusOr<std::span<const BodyId>> BodyIdsOf(trackd_drive& drive, const std::uint64_t* ids,
                                                  size_t count, std::string_view name) {
  ASSIGN_OR_RETURN(const auto given, SpanOf(ids, count, name));
  drive.body_ids.resize(given.size());
  std::ranges::transform(given, drive.body_ids.begin(),
                         [](std::uint64_t id) { return BodyId{id}; });
  return drive.body_ids;
}

absl::Status UpdateBodiesOfDrive(trackd_drive& drive, const StructsIn<trackd_body>& bodies,
                                 std::span<const BodyId> removed) {
  const QueryFrame frame = drive.track->Latest()->frame;
  BodyUpdate& update = drive.body_update;
  update.removed.assign(removed.begin(), removed.end());
  update.bodies.resize(bodies.size());
  for (size_t i = 0; i < bodies.size(); ++i) {
    const trackd_body given = bodies[i];
    PlacedBody& placed = update.bodies[i];
    placed.body.id = BodyId{given.id};
    placed.body.layer = SmallOf(given.layer);
    placed.body.pose = FromC(given.pose);
    placed.obstacle = given.obstacle;
    placed.velocity_mps = FromC(given.velocity_mps);
    if (const absl::Status status = ReadColliders(given.colliders, placed.body.colliders);
        !status.ok())
      return Within(fmt::format("bodies[{}]", i), status);
    ToWire(frame, placed);
  }
  return drive.traffic->Update(update).status();
}

}  // namespace
}  // namespace trackd

trackd_code trackd_drive_create(trackd_track* track, const trackd_drive_options* options,
                                trackd_drive** drive) {
  return AtBoundary([&]() -> absl::Status {
    if (drive == nullptr) return NullArgument("drive");
    *drive = nullptr;
    if (track == nullptr) return NullArgument("track");
    ASSIGN_OR_RETURN(const trackd_drive_options given, ReadOptions(options));
    RETURN_IF_ERROR(CheckRange("threads", given.threads, 0, ThreadPool::kMaxThreads));
    RETURN_IF_ERROR(CheckRange("max_cars", given.max_cars, 0, kMostCarsOfDrive));
    auto workers = given.threads > 1 ? std::make_unique<ThreadPool>(given.threads) : nullptr;
    *drive = new trackd_drive{track->shared, given.max_cars > 0 ? given.max_cars : kMostCarsOfDrive,
                              std::move(workers)};
    return absl::OkStatus();
  });
}

void trackd_drive_free(trackd_drive* drive) { delete drive; }

trackd_code trackd_drive_tick(trackd_drive* drive, const trackd_batch* batch,
                              trackd_answers* answers) {
  size_t errors = 0;
  const trackd_code code =
      WithDrive(drive, [&] { return TickDrive(*drive, batch, answers, errors); });
  return errors > 0 ? TRACKD_CAR_ERRORS : code;
}

trackd_code trackd_drive_forget(trackd_drive* drive, const uint64_t* ids, size_t count) {
  return WithDrive(drive, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto given, SpanOf(ids, count, "ids"));
    drive->ticker.Forget(given);
    return absl::OkStatus();
  });
}

trackd_code trackd_drive_update_bodies(trackd_drive* drive, const trackd_body* bodies, size_t count,
                                       const uint64_t* remove_ids, size_t remove_count) {
  return WithDrive(drive, [&]() -> absl::Status {
    if (count > drive->max_cars) {
      return Error(reason::kLimitExceeded, "bodies has {} entries, and max_cars is {}", count,
                   drive->max_cars);
    }
    ASSIGN_OR_RETURN(const auto given, StructsIn<trackd_body>::Of(bodies, count, "bodies"));
    ASSIGN_OR_RETURN(const auto removed, BodyIdsOf(*drive, remove_ids, remove_count, "remove_ids"));
    return UpdateBodiesOfDrive(*drive, given, removed);
  });
}

trackd_code trackd_drive_hold(trackd_drive* drive, const uint64_t* ids, size_t count, bool held) {
  return WithDrive(drive, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto bodies, BodyIdsOf(*drive, ids, count, "ids"));
    return drive->traffic->Hold(bodies, held);
  });
}

trackd_code trackd_drive_list_standings(const trackd_drive* drive, trackd_standing* standings,
                                        size_t capacity, size_t* count) {
  const auto fill = [&](StructsOut<trackd_standing>& list) {
    drive->race->ListStandings(0, [&](const Standing& car) {
      list.Add({.car_id = car.car_id,
                .place = car.place,
                .laps = car.laps,
                .progress_m = car.progress_m,
                .gap_s = car.gap_s,
                .interval_s = car.interval_s,
                .last_lap_s = car.last_lap_s,
                .best_lap_s = car.best_lap_s,
                .invalid_laps = car.invalid_laps,
                .pit_stops = car.pit_stops,
                .flag = static_cast<int32_t>(car.flag),
                .pit_state = static_cast<int32_t>(car.pit_state)});
      return true;
    });
    return absl::OkStatus();
  };
  return WithDrive(drive, [&] { return FillList(standings, capacity, count, "standings", fill); });
}

trackd_code trackd_drive_list_sector_times(const trackd_drive* drive, uint64_t car_id,
                                           trackd_sector_time* times, size_t capacity,
                                           size_t* count) {
  return WithDrive(drive, [&]() -> absl::Status {
    if (count == nullptr) return NullArgument("count");
    *count = 0;
    ASSIGN_OR_RETURN(const auto room, SpanOf(times, capacity, "times"));
    bool found = false;
    drive->race->ListStandings(0, [&](const Standing& car) {
      found = car.car_id == car_id;
      if (!found) return true;
      *count = car.last_sectors_s.size();
      for (size_t i = 0; i < std::min(*count, room.size()); ++i)
        room[i] = {car.last_sectors_s[i], car.best_sectors_s[i]};
      return false;
    });
    if (found) return absl::OkStatus();
    return Error(reason::kUnknownBody, "car {} is not in the race; tick it with a RACE column",
                 car_id);
  });
}

trackd_code trackd_drive_save(trackd_drive* drive, void* bytes, size_t capacity, size_t* size) {
  return WithDrive(drive, [&]() -> absl::Status {
    if (size == nullptr) return NullArgument("size");
    ASSIGN_OR_RETURN(const auto room, SpanOf(static_cast<char*>(bytes), capacity, "bytes"));
    SaveDrive(drive->ticker, *drive->traffic, drive->saved);
    *size = drive->saved.size();
    if (room.empty()) return absl::OkStatus();
    if (room.size() < *size) {
      return Error(reason::kLimitExceeded, "capacity is {}, and the drive's state has {} bytes",
                   capacity, *size);
    }
    std::ranges::copy(drive->saved, room.begin());
    return absl::OkStatus();
  });
}

trackd_code trackd_drive_restore(trackd_drive* drive, const void* bytes, size_t size) {
  return WithDrive(drive, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto saved, SpanOf(static_cast<const char*>(bytes), size, "bytes"));
    return RestoreDrive({saved.data(), saved.size()}, drive->ticker, *drive->traffic);
  });
}
