// Keeps the libraries' own messages in the server's JSON log.
#pragma once

namespace trackd {

// From now on, what gRPC and Protobuf would print goes to the log, as the event `grpc`.
void CaptureLibraryLogs();

}  // namespace trackd
