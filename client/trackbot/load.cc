#include "client/trackbot/load.h"

#include "client/trackbot/entries.h"
#include "client/trackbot/load_test_cars.h"
#include "client/trackbot/metronome.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class LoadStream {
 public:
  LoadStream(const ClientOptions& server, v1::DriveRequest request, LoadTestCars load_cars)
      : client_(server), request_(std::move(request)), load_cars_(std::move(load_cars)) {}

  absl::Status Send() {
    load_cars_.Next(*request_.mutable_cars());
    request_.mutable_cars()->set_time_s(request_.cars().time_s() + kTickS);
    const Clock::time_point sent = Clock::now();
    RETURN_IF_ERROR(stream_->Ask(request_, response_));
    took_s_ = SecondsSince(sent);
    if (response_.cars().errors().empty()) return absl::OkStatus();
    return absl::FailedPreconditionError(response_.cars().errors(0).message());
  }

  void Run(bool fast, const std::function<bool()>& over) {
    for (Metronome metronome; !over() && (status_ = Send()).ok();) {
      latencies_.Add(took_s_);
      if (!fast) metronome.Wait();
    }
  }

  const absl::Status& status() const { return status_; }
  const Latencies& latencies() const { return latencies_; }

 private:
  Client client_;
  std::unique_ptr<DriveStream> stream_ = client_.OpenDrive();
  v1::DriveRequest request_;
  v1::DriveResponse response_;
  LoadTestCars load_cars_;
  double took_s_ = 0;
  absl::Status status_;
  Latencies latencies_;
};

absl::StatusOr<std::vector<std::unique_ptr<LoadStream>>> OpenStreams(const ClientOptions& server,
                                                                     const RaceOptions& race,
                                                                     const LoadOptions& load) {
  const Client client(server);
  BotConnection connection(client, race.session, absl::ZeroDuration(), [] { return false; });
  RETURN_IF_ERROR(connection.Connect());
  const Replica::State& state = connection.state();
  ASSIGN_OR_RETURN(const Drivers drivers, ChooseDrivers(connection, race));
  ASSIGN_OR_RETURN(const Vehicle vehicle,
                   FindVehicle(drivers.list[0].vehicle(), state.workspace.vehicles));

  std::vector<std::unique_ptr<LoadStream>> streams;
  for (int i = 0; i < load.streams; ++i) {
    LoadTestCars load_cars(state.guide->road(), state.workspace.track.pose(), race.cars,
                           vehicle.top_speed_mps, race.seed + i);
    v1::DriveRequest request;
    request.set_session(race.session);
    v1::CarBatch& batch = *request.mutable_cars();
    *batch.mutable_drivers() = drivers.list;
    if (drivers.list.size() > 1)
      batch.mutable_driver_indexes()->Add(drivers.indexes.begin(), drivers.indexes.end());
    if (load.full) {
      AskForRacing(batch);
      batch.mutable_forwards()->Add(load_cars.forwards().begin(), load_cars.forwards().end());
      batch.add_look_ahead_m(
          LookAheadM({.vehicle = vehicle, .speed_mps = vehicle.top_speed_mps / 2}));
    } else {
      batch.add_outputs(v1::OUTPUT_STATION);
      batch.add_outputs(v1::OUTPUT_TARGET_SPEED);
    }
    streams.push_back(
        std::make_unique<LoadStream>(server, std::move(request), std::move(load_cars)));
    RETURN_IF_ERROR(streams.back()->Send());
  }
  return streams;
}

}  // namespace

absl::StatusOr<LoadResult> RunLoad(const ClientOptions& server, const RaceOptions& race,
                                   const LoadOptions& load, const std::function<bool()>& stopped) {
  ASSIGN_OR_RETURN(const auto streams, OpenStreams(server, race, load));
  const Clock::time_point start = Clock::now();
  const std::function<bool()> over = [&] {
    return stopped() || SecondsSince(start) >= load.seconds;
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(streams.size());
    for (const auto& stream : streams) threads.emplace_back([&] { stream->Run(race.fast, over); });
  }
  LoadResult result{SecondsSince(start)};
  for (const auto& stream : streams) {
    RETURN_IF_ERROR(stream->status());
    result.latencies.Add(stream->latencies());
  }
  return result;
}

}  // namespace trackd
