// Drive and RunTrains streams that outlast a lost connection or a restart of the server.
//
// Now and then a stream asks the server for a checkpoint, and it keeps the requests that have been
// answered since. A new stream is given the checkpoint and those requests, so the cars go on bit
// for bit. Asking for the cars' states on every tick would cost several times the tick.
#pragma once

#include <memory>

#include "client/cpp/channel.h"

namespace trackd {

// `timeout` and `patience` are as in ClientOptions.
struct StreamOptions {
  std::shared_ptr<const Channel> channel;
  std::optional<absl::Duration> timeout;
  absl::Duration patience;
  Canceller* canceller = nullptr;
};

// It also joins an answer that comes in parts.
std::unique_ptr<DriveStream> OpenResumingDrive(StreamOptions options);
std::unique_ptr<TrainStream> OpenResumingTrains(StreamOptions options);

}  // namespace trackd
