// The vehicles' part of model_codec.h.
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using NumberColumn = google::protobuf::RepeatedField<double>;

void EncodeColumn(const std::vector<double>& values, NumberColumn* column) {
  column->Add(values.begin(), values.end());
}

std::vector<double> DecodeColumn(const NumberColumn& column) {
  return {column.begin(), column.end()};
}

template <typename Table>
Shared<Table> UnlessEmpty(Table table) {
  return table == Table{} ? Shared<Table>() : Shared(std::move(table));
}

}  // namespace

void Encode(const std::string& name, const Vehicle& value, v1::Vehicle* message) {
  message->set_name(name);
  for (const VehicleField& field : kVehicleFields) {
    v1::Vehicle::GetReflection()->SetDouble(
        message, v1::Vehicle::descriptor()->FindFieldByName(field.name), value.*field.value);
  }
  if (value.engine_curve) {
    EncodeColumn(value.engine_curve->speed_mps,
                 message->mutable_engine_curve()->mutable_speed_mps());
    EncodeColumn(value.engine_curve->drive_mps2,
                 message->mutable_engine_curve()->mutable_drive_mps2());
  }
  if (value.tyre_curve) {
    EncodeColumn(value.tyre_curve->speed_mps, message->mutable_tyre_curve()->mutable_speed_mps());
    EncodeColumn(value.tyre_curve->braking_mps2,
                 message->mutable_tyre_curve()->mutable_braking_mps2());
    EncodeColumn(value.tyre_curve->lateral_mps2,
                 message->mutable_tyre_curve()->mutable_lateral_mps2());
  }
  if (value.grip_table) {
    EncodeColumn(value.grip_table->speed_mps, message->mutable_grip_table()->mutable_speed_mps());
    EncodeColumn(value.grip_table->load_mps2, message->mutable_grip_table()->mutable_load_mps2());
    EncodeColumn(value.grip_table->drive_mps2, message->mutable_grip_table()->mutable_drive_mps2());
    EncodeColumn(value.grip_table->braking_mps2,
                 message->mutable_grip_table()->mutable_braking_mps2());
    EncodeColumn(value.grip_table->lateral_mps2,
                 message->mutable_grip_table()->mutable_lateral_mps2());
    EncodeColumn(value.grip_table->exponent, message->mutable_grip_table()->mutable_exponent());
  }
}

Vehicle Decode(const v1::Vehicle& message) {
  Vehicle value{.engine_curve = Decode(message.engine_curve()),
                .tyre_curve = Decode(message.tyre_curve()),
                .grip_table = Decode(message.grip_table())};
  for (const VehicleField& field : kVehicleFields) {
    value.*field.value = v1::Vehicle::GetReflection()->GetDouble(
        message, v1::Vehicle::descriptor()->FindFieldByName(field.name));
  }
  if (!message.has_driven_share()) value.driven_share = 1;
  return value;
}

Shared<EngineCurve> Decode(const v1::EngineCurve& message) {
  return UnlessEmpty(
      EngineCurve{DecodeColumn(message.speed_mps()), DecodeColumn(message.drive_mps2())});
}

Shared<TyreCurve> Decode(const v1::TyreCurve& message) {
  return UnlessEmpty(TyreCurve{DecodeColumn(message.speed_mps()),
                               DecodeColumn(message.braking_mps2()),
                               DecodeColumn(message.lateral_mps2())});
}

Shared<GripTable> Decode(const v1::GripTable& message) {
  return UnlessEmpty(
      GripTable{DecodeColumn(message.speed_mps()), DecodeColumn(message.load_mps2()),
                DecodeColumn(message.drive_mps2()), DecodeColumn(message.braking_mps2()),
                DecodeColumn(message.lateral_mps2()), DecodeColumn(message.exponent())});
}

}  // namespace trackd
