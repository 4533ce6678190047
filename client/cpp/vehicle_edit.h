// Storing a vehicle that a driver has learnt or a fit has found.
#pragma once

#include <string>

#include "core/vehicle/vehicle.h"
#include "trackd/v1/edit.pb.h"

namespace trackd {

inline void SetVehicleNumber(const VehicleField& field, double value, v1::PutVehicle* put) {
  v1::PutVehicle::GetReflection()->SetDouble(
      put, v1::PutVehicle::descriptor()->FindFieldByName(field.name), value);
}

// Stores all of `vehicle`'s numbers under `name`, and removes any table that would override them.
inline v1::PutVehicle PutVehicleNumbers(const std::string& name, const Vehicle& vehicle) {
  v1::PutVehicle put;
  put.set_name(name);
  for (const VehicleField& field : kVehicleFields)
    SetVehicleNumber(field, vehicle.*field.value, &put);
  put.mutable_engine_curve();
  put.mutable_tyre_curve();
  put.mutable_grip_table();
  return put;
}

}  // namespace trackd
