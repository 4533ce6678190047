// Drivers' queries from their messages, and answers to theirs.
#pragma once

#include "core/drive/speed.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

absl::StatusOr<SpeedQuery> Decode(const v1::GetSpeedRequest& message);
void Encode(const SpeedAnswer& answer, v1::GetSpeedResponse* message);

}  // namespace trackd
