#include "proto/queries/car_batch.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "proto/queries/body_codec.h"

namespace trackd {

absl::StatusOr<CarBatch> CarBatch::Read(const v1::CarBatch& message, size_t max_cars) {
  CarBatch batch(message);
  if (batch.size() > max_cars) {
    return Error(reason::kLimitExceeded,
                 "the batch has {} cars; the server's --max-batch is {}, so send them in parts",
                 batch.size(), max_cars);
  }
  if (message.drivers_size() > kMaxDrivers)
    return Invalid("drivers has {} entries; the most is {}", message.drivers_size(), kMaxDrivers);
  RETURN_IF_ERROR(batch.CheckColumns());
  RETURN_IF_ERROR(batch.ReadOutputs());
  RETURN_IF_ERROR(batch.ReadBodies());
  if (!std::isfinite(message.time_s()))
    return Invalid("time_s is {}; it must be finite", message.time_s());
  if (message.has_straight_within_rad()) batch.straight_within_rad_ = message.straight_within_rad();
  RETURN_IF_ERROR(CheckStraightWithin(batch.straight_within_rad_));
  if (message.look_ahead_m_size() == 1 && batch.size() != 1)
    RETURN_IF_ERROR(CheckRange("look_ahead_m", message.look_ahead_m(0), 0, kMaxLookAheadM));
  return batch;
}

absl::Status CarBatch::CheckColumns() const {
  const v1::CarBatch& m = *message_;
  if (m.positions_size() % 3 != 0)
    return Invalid("positions has {} values; it must have x, y and z for each car",
                   m.positions_size());
  const auto check = [&](const char* name, size_t values, size_t each) {
    if (values == 0 || values == each * size()) return absl::OkStatus();
    return Invalid("{} has {} values; for {} cars it must have {}, or none", name, values, size(),
                   each * size());
  };
  RETURN_IF_ERROR(check("ids", m.ids_size(), 1));
  RETURN_IF_ERROR(check("driver_indexes", m.driver_indexes_size(), 1));
  RETURN_IF_ERROR(check("forwards", m.forwards_size(), 3));
  RETURN_IF_ERROR(check("targets", m.targets_size(), 3));
  RETURN_IF_ERROR(check("hints", m.hints_size(), 1));
  RETURN_IF_ERROR(check("states", m.states_size(), 1));
  RETURN_IF_ERROR(check("bodies.kind_indexes", m.bodies().kind_indexes_size(), 1));
  RETURN_IF_ERROR(check("bodies.speeds_mps", m.bodies().speeds_mps_size(), 1));
  return m.look_ahead_m_size() == 1 ? absl::OkStatus()
                                    : check("look_ahead_m", m.look_ahead_m_size(), 1);
}

absl::Status CarBatch::ReadOutputs() {
  for (const int output : message_->outputs()) {
    if (output == v1::OUTPUT_UNSPECIFIED || !v1::Output_IsValid(output))
      return Invalid("outputs has {}, which this server does not know", output);
    outputs_.Add(static_cast<v1::Output>(output));
  }
  if (message_->outputs().empty()) {
    for (const v1::Output output :
         {v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_AIM, v1::OUTPUT_HINT})
      outputs_.Add(output);
  }
  if (Wants(v1::OUTPUT_TRAFFIC)) outputs_.Add(v1::OUTPUT_TARGET_SPEED);
  if (Wants(v1::OUTPUT_STEERING) && size() > 0 && message_->forwards().empty())
    return Invalid("outputs has STEERING, which needs forwards: where each car faces");
  if (!Wants(v1::OUTPUT_PREVIEW)) return absl::OkStatus();
  preview_ = Decode(message_->preview());
  return CheckPreview(preview_);
}

absl::Status CarBatch::ReadBodies() {
  const v1::CarBodies& bodies = message_->bodies();
  if (!message_->has_bodies()) {
    return Wants(v1::OUTPUT_TRAFFIC) || Wants(v1::OUTPUT_TRAILERS)
               ? Invalid("outputs has TRAFFIC or TRAILERS, which need bodies")
               : absl::OkStatus();
  }
  if (size() > 0 && (bodies.speeds_mps().empty() || message_->forwards().empty()))
    return Invalid("bodies needs each car's speed in bodies.speeds_mps, and forwards");
  if (bodies.kinds_size() > kMaxDrivers)
    return Invalid("bodies.kinds has {} entries; the most is {}", bodies.kinds_size(), kMaxDrivers);
  for (const v1::BodyKind& message : bodies.kinds()) {
    absl::StatusOr<BodyKind> kind = Decode(message);
    if (!kind.ok()) return Within(fmt::format("bodies.kinds[{}]", kinds_.size()), kind.status());
    kinds_.push_back(*std::move(kind));
  }
  if (kinds_.empty()) kinds_.emplace_back();
  for (const int index : bodies.kind_indexes()) {
    if (index < -1 || std::cmp_greater_equal(index, kinds_.size())) {
      return Invalid(
          "bodies.kind_indexes has {}; each must be -1, or under {}, the number of kinds", index,
          kinds_.size());
    }
  }
  return absl::OkStatus();
}

absl::Status CarBatch::AdmitCar(int car, std::uint64_t& hint, Progress& progress) const {
  const v1::CarBatch& m = *message_;
  if (!m.states().empty()) RETURN_IF_ERROR(DecodeState(m.states(car), hint, progress));
  if (!m.hints().empty() && m.hints(car) != 0) hint = m.hints(car);
  RETURN_IF_ERROR(CheckPoint("position", TripleAt(m.positions(), car)));
  if (!m.forwards().empty()) RETURN_IF_ERROR(CheckForward(TripleAt(m.forwards(), car)));
  if (!m.targets().empty()) RETURN_IF_ERROR(CheckPoint("target", TripleAt(m.targets(), car)));
  RETURN_IF_ERROR(CheckRange("look_ahead_m", LookAheadM(car), 0, kMaxLookAheadM));
  if (!m.driver_indexes().empty() && m.driver_indexes(car) >= driver_count()) {
    return Invalid("its driver index is {}; it must be under {}, the number of drivers",
                   m.driver_indexes(car), driver_count());
  }
  if (Wants(v1::OUTPUT_PROGRESS) && progress.seen && m.time_s() < progress.time_s) {
    return Invalid("time_s is {}, and was {} before; forget the car to start it afresh", m.time_s(),
                   progress.time_s);
  }
  return absl::OkStatus();
}

std::map<std::uint32_t, absl::Status> CarBatch::Admit(Fleet& fleet) const {
  const v1::CarBatch& m = *message_;
  std::map<std::uint32_t, absl::Status> errors;
  for (const std::uint32_t car : fleet.repeats()) {
    errors[car] = Invalid("its id is {}, as an earlier car's is", m.ids(static_cast<int>(car)));
  }
  // The batches that must be quickest have nothing to check but their positions.
  const bool plain = m.states().empty() && m.forwards().empty() && m.targets().empty() &&
                     m.driver_indexes().empty() && m.look_ahead_m_size() <= 1 && size() > 1 &&
                     !Wants(v1::OUTPUT_PROGRESS);
  if (plain && AllInBounds(ValuesOf(m.positions()))) {
    for (int car = 0; car < m.hints_size(); ++car) {
      if (m.hints(car) != 0) fleet.hints()[car] = m.hints(car);
    }
    return errors;
  }
  for (int car = 0; std::cmp_less(car, size()); ++car) {
    absl::Status status = AdmitCar(car, fleet.hints()[car], fleet.progress()[car]);
    if (!status.ok()) errors.emplace(car, std::move(status));
  }
  return errors;
}

}  // namespace trackd
