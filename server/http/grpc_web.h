// The unary and server-streaming RPCs over gRPC-Web, through the same endpoints as on the gRPC
// port.
#pragma once

#include <map>
#include <string>

#include "server/http/protocol/connections.h"
#include "server/http/protocol/conversation.h"
#include "server/http/protocol/web_frames.h"
#include "server/rpc/endpoint.h"

namespace trackd {

class WebCall;

// Thread-safe.
class GrpcWeb {
 public:
  GrpcWeb(Backend& backend, Metrics& metrics);

  bool HasMethod(const std::string& path) const { return methods_.contains(path); }

  // Answers a POST whose head has been read.
  void Serve(Conversation& conversation, Connections::Connection& connection,
             WebEncoding encoding) const;

 private:
  struct Method {
    Endpoint endpoint;
    absl::Status (*run)(const Endpoint&, WebCall&);
  };

  std::map<std::string, Method> methods_;  // By path.
};

}  // namespace trackd
