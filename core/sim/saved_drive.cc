// The layout of a drive: its tag, what traffic has saved, each car's id and state, and the
// checksum. A piece has another tag, and no traffic.
#include "core/sim/saved_drive.h"

#include <algorithm>
#include <array>

#include "core/base/byte_reader.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"

namespace trackd {
namespace {

using SavedTag = std::array<char, 4>;  // The last is the layout's number.
constexpr SavedTag kSavedDriveTag{'t', 'k', 'D', 1};
constexpr SavedTag kSavedCarsTag{'t', 'k', 'C', 1};

absl::Status DamagedSave() {
  return Invalid("the saved drive is damaged, or from another release; give it as it was saved");
}

// Appends each car to the bytes that `next_bytes()` gives.
template <typename Source>
void AppendSavedCars(const CarTicker& ticker, const Source& next_bytes) {
  CarState state;
  std::string state_bytes;
  for (const std::uint64_t id : ticker.RememberedIds()) {
    CheckInterruptionSometimes();
    ticker.SaveCar(id, state);
    SaveCarState(state, state_bytes);
    std::string& bytes = next_bytes();
    AppendBytes(id, bytes);
    AppendSized(state_bytes, bytes);
  }
}

// The reader is placed after the tag.
absl::StatusOr<ByteReader> OpenSaved(std::string_view bytes, const SavedTag& wanted) {
  if (!Unseal(bytes)) return DamagedSave();
  ByteReader reader(bytes);
  SavedTag tag{};
  reader.Read(tag);
  if (tag != wanted) return DamagedSave();
  return reader;
}

absl::StatusOr<std::vector<SavedCar>> ReadSavedCars(ByteReader& reader) {
  std::vector<SavedCar> cars;
  while (reader.ok() && !reader.at_end()) {
    SavedCar& car = cars.emplace_back();
    reader.Read(car.id);
    const std::string_view bytes = reader.ReadSized();
    if (bytes.empty() || !RestoreCarState(bytes, car.state)) return DamagedSave();
  }
  if (!reader.ok()) return DamagedSave();
  return cars;
}

template <typename Placed, typename Visitor>
void ForEachPlacedValue(Placed& placed, const Visitor& visit) {
  const auto each = [&](auto&... values) { (visit(values), ...); };
  each(placed.body.id, placed.body.layer, placed.body.pose, placed.obstacle, placed.velocity_mps);
}

template <typename Shape, typename Visitor>
void ForEachColliderValue(Shape& collider, const Visitor& visit) {
  const auto each = [&](auto&... values) { (visit(values), ...); };
  each(collider.shape, collider.pose, collider.radius_m, collider.size_m, collider.shield);
}

void AppendSavedTraffic(const SavedTraffic& saved, std::string& bytes) {
  const auto append = [&](const auto& value) { AppendBytes(value, bytes); };
  const auto count = [&](const auto& list) { append(static_cast<std::uint32_t>(list.size())); };
  append(saved.last_seniority);
  count(saved.placed);
  for (const BodyUpdate& update : saved.placed) {
    AppendSized(update.owner, bytes);
    append(update.expires_s);
    count(update.bodies);
    for (const PlacedBody& placed : update.bodies) {
      ForEachPlacedValue(placed, append);
      count(placed.body.colliders);
      for (const Collider& collider : placed.body.colliders) ForEachColliderValue(collider, append);
    }
  }
}

absl::StatusOr<SavedTraffic> ReadSavedTraffic(ByteReader& reader) {
  const auto read = [&](auto& value) { reader.Read(value); };
  SavedTraffic saved;
  read(saved.last_seniority);
  saved.placed.resize(reader.ReadCount(sizeof(Pose)));
  // Traffic's own checks are the judge of the bodies.
  Traffic trial;
  for (BodyUpdate& update : saved.placed) {
    update.owner = reader.ReadSized();
    read(update.expires_s);
    update.max_bodies = SIZE_MAX;
    update.bodies.resize(reader.ReadCount(sizeof(Pose)));
    for (PlacedBody& placed : update.bodies) {
      ForEachPlacedValue(placed, read);
      placed.body.colliders.resize(reader.ReadCount(sizeof(Pose)));
      for (Collider& collider : placed.body.colliders) {
        ForEachColliderValue(collider, read);
        if (collider.shape > Collider::Shape::kBox) return DamagedSave();
      }
    }
    if (!trial.Update(update).ok()) return DamagedSave();
  }
  if (saved.last_seniority >= kIdLimit) return DamagedSave();
  return saved;
}

}  // namespace

void SaveDrive(const CarTicker& ticker, const Traffic& traffic, std::string& bytes) {
  bytes.clear();
  AppendBytes(kSavedDriveTag, bytes);
  AppendSavedTraffic(traffic.Save(), bytes);
  AppendSavedCars(ticker, [&]() -> std::string& { return bytes; });
  Seal(bytes);
}

absl::Status RestoreDrive(std::string_view bytes, CarTicker& ticker, Traffic& traffic) {
  ASSIGN_OR_RETURN(ByteReader reader, OpenSaved(bytes, kSavedDriveTag));
  ASSIGN_OR_RETURN(SavedTraffic saved, ReadSavedTraffic(reader));
  ASSIGN_OR_RETURN(std::vector<SavedCar> cars, ReadSavedCars(reader));
  RETURN_IF_ERROR(ticker.CheckRestorable(cars, 0));
  ticker.Forget(ticker.RememberedIds());
  traffic.Restore(std::move(saved));
  return ticker.Restore(std::move(cars));
}

std::vector<std::string> SaveCars(const CarTicker& ticker, size_t piece_bytes) {
  const std::string tag(kSavedCarsTag.begin(), kSavedCarsTag.end());
  std::vector<std::string> pieces{tag};
  AppendSavedCars(ticker, [&]() -> std::string& {
    const bool is_full = pieces.back().size() > std::max(piece_bytes, tag.size());
    return is_full ? pieces.emplace_back(tag) : pieces.back();
  });
  for (std::string& piece : pieces) Seal(piece);
  return pieces;
}

absl::Status RestoreCars(std::string_view piece, CarTicker& ticker) {
  ASSIGN_OR_RETURN(ByteReader reader, OpenSaved(piece, kSavedCarsTag));
  ASSIGN_OR_RETURN(std::vector<SavedCar> cars, ReadSavedCars(reader));
  return ticker.Restore(std::move(cars));
}

}  // namespace trackd
