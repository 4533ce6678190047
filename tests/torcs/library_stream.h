// Answers the bridge's batches with libtrackd, in place of a server or a replica. It passes on only
// the columns that the bridge uses.
#pragma once

#include <memory>
#include <string>

#include "client/cpp/client.h"

namespace trackd::torcs {

absl::StatusOr<std::unique_ptr<DriveStream>> OpenLibraryStream(const std::string& shipping_file);

}  // namespace trackd::torcs
