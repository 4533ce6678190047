// usage: record_race FILE
//
// Races eight of trackbot's tyre cars on a real server, and writes what was asked and answered. A
// binding of libtrackd passes if it gives the same bits for the same inputs. ../plain/replay.c
// reads the file in C.
//
// The file is a series of records. Each has a name (47 bytes, padded with zeros), a type (1 byte,
// as in Python's struct: d, Q, I, i, ? or B), a count (8 bytes), and that many values, padded to a
// multiple of 8 bytes. Numbers are little-endian. In order of their first appearance:
//
//   track             The shipping file. Load it, and create one drive.
//   grid              What a grid of 8 with the defaults gives: position and rotation, 7 numbers
//   each. respawn           A position, and then the 7 numbers of its respawn with the defaults.
//   poses             For each: station_m and lateral_m on the main path, and then the 7 numbers.
//   drivers.FIELD     One value for each driver, for all ticks: skill, style.aggression,
//                     style.consistency, style.mistakes_per_lap and style.seed.
//   kinds.FIELD       One for each kind of body, for all ticks: behaviour and trailers.
//   set_weather       A live change: the grip.
//   obstacle          A live change: the id, x, y, z and radius of a sphere that is an obstacle.
//   hold, release     A live change: ids.
//   batch.FIELD       A field of the next tick's CarBatch, such as batch.bodies.speeds_mps.
//                     batch.states is empty, and stands for the states of the tick before.
//   pit_call          Of the next tick: car_id, box_zone_id and wait_s.
//   answers.FIELD     A column of its CarAnswers. `errors` has only their indexes, `states` has all
//                     cars' bytes in a row, and `learned` has lateral_grip_mps2 and delay_s of
//                     each.
//   tick              Run it, and compare.
#include <fstream>
#include <iostream>
#include <numeric>

#include "client/cpp/client.h"
#include "client/cpp/messages.h"
#include "client/trackbot/tyre_car/tyre_car.h"
#include "core/geometry/query_frame.h"
#include "core/ship/shipped_track.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"
#include "tests/c/race_track.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/messages.h"

namespace trackd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kCars = 8;
constexpr int kTicks = 2600;
constexpr double kTickS = 0.02;
constexpr std::uint64_t kObstacleId = 100;

class Recording {
 public:
  template <typename T>
  void Add(std::string name, char type, const std::vector<T>& values) {
    name.resize(47);
    const std::uint64_t count = values.size();
    bytes_ += name + type;
    bytes_.append(reinterpret_cast<const char*>(&count), sizeof(count));
    for (const T value : values)
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
  }
  void Add(const std::string& name, const std::vector<double>& values) { Add(name, 'd', values); }
  void AddText(const std::string& name, std::string_view text) {
    Add(name, 'B', std::vector<char>(text.begin(), text.end()));
  }

  // Every field that is set, by reflection, so that a new column is recorded as soon as it exists.
  // Lists of messages are left to the caller.
  void AddFields(const std::string& prefix, const Message& message) {
    using Reflection = google::protobuf::Reflection;
    const Reflection& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      const std::string name = prefix + "." + std::string(field->name());
      const auto values = [&](auto one, auto of_many) {
        std::vector<decltype((reflection.*one)(message, field))> all;
        if (!field->is_repeated()) all.push_back((reflection.*one)(message, field));
        for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
          all.push_back((reflection.*of_many)(message, field, i));
        return all;
      };
      switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_DOUBLE:
          Add(name, 'd', values(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
          break;
        case FieldDescriptor::CPPTYPE_UINT64:
          Add(name, 'Q', values(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
          break;
        case FieldDescriptor::CPPTYPE_UINT32:
          Add(name, 'I', values(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
          break;
        case FieldDescriptor::CPPTYPE_INT32:
          Add(name, 'i', values(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
          break;
        case FieldDescriptor::CPPTYPE_ENUM:
          Add(name, 'i', values(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
          break;
        case FieldDescriptor::CPPTYPE_BOOL:
          Add(name, '?', values(&Reflection::GetBool, &Reflection::GetRepeatedBool));
          break;
        case FieldDescriptor::CPPTYPE_STRING: {
          const auto texts = values(&Reflection::GetString, &Reflection::GetRepeatedString);
          AddText(name, std::accumulate(texts.begin(), texts.end(), std::string()));
          break;
        }
        default:
          if (!field->is_repeated()) AddFields(name, reflection.GetMessage(message, field));
      }
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

void AddSpot(const v1::Spot& spot, std::vector<double>& numbers) {
  const auto [position, rotation] = Decode(spot.pose());
  numbers.insert(numbers.end(), {position.x, position.y, position.z, rotation.x, rotation.y,
                                 rotation.z, rotation.w});
}

class RecordedRace {
 public:
  std::string Run() {
    SetUpSession();
    PlaceCars();
    const v1::CarBatch entries = Entries();
    const std::unique_ptr<DriveStream> stream = client_.OpenDrive();
    v1::DriveResponse response;
    for (int tick = 0; tick < kTicks; ++tick) {
      ChangeLive(tick);
      v1::DriveRequest request;
      request.set_session("s");
      v1::CarBatch& batch = *request.mutable_cars();
      batch = entries;
      // One tick takes the states of the one before, as after a reconnect.
      if (tick == 1001) *batch.mutable_states() = response.cars().states();
      const QueryFrame frame = Report(tick, batch);
      Must(stream->Ask(request, response));
      RecordTick(batch, response.cars());
      const v1::CarAnswers& got = response.cars();
      for (int i = 0; i < kCars; ++i) {
        cars_[i].Advance(
            terrain_,
            {frame.Signed(got.wheel_angle_rad(i)), got.throttle(i), got.brake(i), got.reverse(i)},
            kTickS);
      }
    }
    // A recording in which nothing moves would prove little.
    if (std::ranges::max(response.cars().progress_m()) < 500)
      throw std::runtime_error("the cars did not race");
    return recording_.bytes();
  }

 private:
  template <typename Request>
  auto Call(const std::string& text) const {
    return Must(client_.Call(Parse<Request>("session: 's' " + text)));
  }

  void Trackctl(Words words) const {
    words.insert(words.begin(), "trackctl");
    Process process(words, {"TRACKD_SERVER=" + server_.grpc()});
    if (process.Wait() != 0) throw std::runtime_error(process.Errors());
  }

  void SetUpSession() {
    Trackctl({"import", "s", folder_.Put("in.trackd", WriteShippedTrack(workspace_))});
    Trackctl({"mesh", "add", "s", folder_.Put("ground.obj", MakeSampleCircuit().obj)});
    Trackctl({"export", "s", folder_ / "out.trackd"});
    const std::string file = ReadFile(folder_ / "out.trackd");
    recording_.AddText("track", file);
    placement_ = Must(ReadShippedTrack(file)).workspace.settings.placement;
  }

  void PlaceCars() {
    std::vector<double> numbers;
    const auto grid = Call<v1::GetGridRequest>(fmt::format("count: {}", kCars));
    for (const v1::Spot& spot : grid.spots()) {
      if (!spot.on_mesh()) throw std::runtime_error("the grid is not on the mesh");
      AddSpot(spot, numbers);
      const Pose pose = Decode(spot.pose());
      cars_.emplace_back(Must(FindVehicle("gt")))
          .Place(terrain_, pose.position, Rotate(pose.rotation, kLook));
    }
    recording_.Add("grid", numbers);

    const Track& track = workspace_.track;
    track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
      const Vec3 lost = link.iface.PointAt(1.7) + link.iface.look();
      numbers = {lost.x, lost.y, lost.z};
      AddSpot(Call<v1::GetRespawnRequest>(
                  fmt::format("position {{x: {} y: {} z: {}}}", lost.x, lost.y, lost.z))
                  .spot(),
              numbers);
      recording_.Add("respawn", numbers);
    });

    numbers.clear();
    for (int i = 0; i < 50; ++i) {
      numbers.insert(numbers.end(), {i * 23.5, i - 25.0});
      AddSpot(
          Call<v1::GetPosesRequest>(
              fmt::format("places {{station {{station_m: {}}} lateral_m: {}}}", i * 23.5, i - 25))
              .spots(0),
          numbers);
    }
    recording_.Add("poses", numbers);
  }

  // Six racers, a player, and a careful car with a trailer.
  v1::CarBatch Entries() {
    const std::vector<double> skills = {0.8, 0.9, 1};
    const std::vector<double> aggressions = {0, 0.5, 0.9};
    const std::vector<double> consistencies = {1, 0.6, 0.9};
    const std::vector<double> mistakes = {0, 2, 0.5};
    const std::vector<std::uint64_t> seeds = {0, 7, 8};
    v1::CarBatch batch = Parse<v1::CarBatch>(
        "ids: [11, 12, 13, 14, 15, 16, 17, 18] driver_indexes: [0, 1, 2, 0, 1, 2, 2, 0] "
        "bodies {kinds {behaviour: BEHAVIOUR_RACING} kinds {behaviour: BEHAVIOUR_PLAYER} "
        "kinds {behaviour: BEHAVIOUR_CAREFUL trailers: 1} kind_indexes: [0, 0, 0, 0, 0, 0, 1, 2]}");
    for (size_t i = 0; i < skills.size(); ++i) {
      v1::Driver& driver = *batch.add_drivers();
      driver.set_skill(skills[i]);
      driver.mutable_style()->set_aggression(aggressions[i]);
      driver.mutable_style()->set_consistency(consistencies[i]);
      driver.mutable_style()->set_mistakes_per_lap(mistakes[i]);
      driver.mutable_style()->set_seed(seeds[i]);
    }
    recording_.Add("drivers.skill", skills);
    recording_.Add("drivers.style.aggression", aggressions);
    recording_.Add("drivers.style.consistency", consistencies);
    recording_.Add("drivers.style.mistakes_per_lap", mistakes);
    recording_.Add("drivers.style.seed", 'Q', seeds);
    recording_.Add<std::int32_t>("kinds.behaviour", 'i', {2, 3, 1});
    recording_.Add<std::uint32_t>("kinds.trailers", 'I', {0, 0, 1});
    return batch;
  }

  void ChangeLive(int tick) {
    if (tick == 300) {
      const Vec3 at = cars_[0].position() + cars_[0].forward() * 60;
      Call<v1::UpdateBodiesRequest>(
          fmt::format("lifetime_s: 3600 bodies {{id: {} obstacle: true pose {{position {{x: {} "
                      "y: {} z: {}}}}} colliders {{sphere_radius_m: 0.5}}}}",
                      kObstacleId, at.x, at.y, at.z));
      recording_.Add("obstacle", {kObstacleId, at.x, at.y, at.z, 0.5});
    } else if (tick == 600 || tick == 700) {
      Call<v1::HoldVehiclesRequest>(fmt::format("ids: 18 held: {}", tick == 600));
      recording_.Add<std::uint64_t>(tick == 600 ? "hold" : "release", 'Q', {18});
    } else if (tick == 1200) {
      Call<v1::EditTrackRequest>("edits {set_weather {grip: 0.9}}");
      recording_.Add("set_weather", {0.9});
    }
  }

  // Every tenth tick asks for all the columns, and the frame changes now and then.
  QueryFrame Report(int tick, v1::CarBatch& batch) const {
    constexpr std::array kFrameNames = {"", "godot", "unreal", "unity"};
    batch.set_frame(kFrameNames.at(tick / 150 % kFrameNames.size()));
    const QueryFrame frame = Must(QueryFrame::Find(batch.frame(), placement_));
    batch.set_time_s(tick * kTickS);
    for (const TyreCar& car : cars_) {
      AddTriple(batch.mutable_positions(), frame.PointOut(car.position()));
      AddTriple(batch.mutable_forwards(), frame.DirectionOut(car.forward()));
      AddTriple(batch.mutable_ups(), frame.DirectionOut(car.up()));
      AddTriple(batch.mutable_velocities(),
                frame.DirectionOut(car.velocity()) * frame.units_per_m());
      batch.add_yaw_rates_rps(frame.Signed(car.yaw_rate_rps()));
      for (const double tread_mps : car.WheelSpeedsMps()) batch.add_wheel_speeds_mps(tread_mps);
      batch.mutable_bodies()->add_speeds_mps(Length(car.velocity()));
    }
    for (int output = 1; output <= v1::Output_MAX; ++output) {
      const bool large = output == v1::OUTPUT_STATE || output == v1::OUTPUT_LEARNED;
      if (output == v1::OUTPUT_CONTROLS || output == v1::OUTPUT_RACE ||
          tick % (large ? 200 : 10) == 0)
        batch.add_outputs(static_cast<v1::Output>(output));
    }
    if (tick % 10 == 0) {
      batch.add_look_ahead_m(12);
      batch.mutable_preview()->set_length_m(50);
      batch.mutable_preview()->set_count(3);
    }
    if (tick % 20 == 0) batch.set_straight_within_rad(0.1);
    if (tick % 30 == 0) batch.mutable_targets()->Resize(3 * kCars, 5);
    if (tick % 40 == 0) batch.mutable_hints()->Resize(kCars, 0);
    batch.set_no_learning(tick % 50 == 0);
    if (tick == 400) batch.set_positions(3, kNoValue);
    if (tick == 900) {
      *batch.add_pit_calls() =
          Parse<v1::PitCall>(fmt::format("car_id: 13 box_zone_id: {} wait_s: 1", kPitBoxId));
    }
    return frame;
  }

  void RecordTick(const v1::CarBatch& batch, const v1::CarAnswers& answers) {
    v1::CarBatch numbers = batch;
    numbers.clear_states();
    recording_.AddFields("batch", numbers);
    if (!batch.states().empty()) recording_.Add("batch.states", {});
    for (const v1::PitCall& call : batch.pit_calls()) {
      recording_.Add("pit_call", {static_cast<double>(call.car_id()),
                                  static_cast<double>(call.box_zone_id()), call.wait_s()});
    }
    recording_.AddFields("answers", answers);
    std::vector<std::uint32_t> errors;
    for (const v1::CarError& error : answers.errors()) errors.push_back(error.index());
    recording_.Add("answers.errors", 'I', errors);
    std::vector<double> learned;
    for (const v1::LearnedCar& car : answers.learned())
      learned.insert(learned.end(), {car.vehicle().lateral_grip_mps2(), car.delay_s()});
    if (!learned.empty()) recording_.Add("answers.learned", learned);
    recording_.Add("tick", {});
  }

  ScratchFolder folder_;
  ServerProcess server_{folder_ / "data"};
  Client client_{{server_.grpc()}};
  Workspace workspace_ = RaceWorkspace();
  Terrain terrain_{workspace_.track};
  Placement placement_;
  std::vector<TyreCar> cars_;
  Recording recording_;
};

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: record_race FILE\n";
    return 2;
  }
  try {
    std::ofstream file(argv[1], std::ios::binary);
    return (file << trackd::RecordedRace().Run()).flush() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
