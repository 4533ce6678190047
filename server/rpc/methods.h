// The table of RPCs that both ports serve. A port only moves messages, whatever their type, so the
// code that depends on an RPC's own types is compiled once, here.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <span>

#include "server/rpc/endpoint.h"

namespace trackd {

// One call's messages, as its port carries them.
class CallMessages {
 public:
  using Message = google::protobuf::MessageLite;

  virtual ~CallMessages() = default;

  // False if the client has no more requests, or has sent one that cannot be parsed.
  virtual bool Read(Message* request) = 0;

  // False if the client has gone.
  virtual bool Write(const Message& response) = 0;
};

struct RpcMethod {
  // An exchange streams both ways.
  enum class Kind : std::uint8_t { kUnary, kStream, kExchange };

  const char* service;  // In full, such as "trackd.v1.DriveService".
  const char* name;
  Role role;  // The least that may call it.
  Kind kind;
  // Serves one call. If its only request cannot be read, the status is OK and the port reports why.
  absl::Status (*serve)(const Endpoint& endpoint, const Peer& peer, CallMessages& messages);
};

// Every RPC but Watch. Those of one service follow each other.
std::span<const RpcMethod> RpcMethods();

}  // namespace trackd
