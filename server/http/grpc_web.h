// The unary and server-streaming RPCs over gRPC-Web, through the same endpoints as on the gRPC
// port.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "server/http/protocol/http_connection.h"
#include "server/http/protocol/web_frames.h"
#include "server/rpc/endpoint.h"

namespace trackd {

class WatchStreams;
class WebCall;

// Thread-safe.
class GrpcWeb {
 public:
  GrpcWeb(Backend& backend, Metrics& metrics, WatchStreams& watches);

  bool HasMethod(const std::string& path) const { return methods_.contains(path); }

  // Answers a POST whose head has been read. It does not block: the handler runs on a worker, and
  // only once the whole request has arrived.
  void Serve(const std::shared_ptr<HttpConnection>& connection, WebEncoding encoding) const;

 private:
  struct Method {
    Endpoint endpoint;
    // Finishes a call whose body has been read. Null if gRPC-Web cannot carry the RPC.
    std::function<void(const Endpoint&, const std::shared_ptr<WebCall>&)> run;
  };

  static void ReadAndRun(const Method& method, const std::shared_ptr<WebCall>& call);

  const Tokens& tokens_;
  std::map<std::string, Method> methods_;  // By path.
};

}  // namespace trackd
