// Every RPC of the API, for tests that must leave none out.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace trackd {

std::vector<const google::protobuf::MethodDescriptor*> EveryRpc();

std::string PathOf(const google::protobuf::MethodDescriptor& method);

// A serialised request that has nothing but session "s", if it takes a session.
std::string RequestFor(const google::protobuf::MethodDescriptor& method);

// Sends that request over gRPC. A stream counts as OK once it has sent something.
absl::Status CallAny(const std::string& address, const std::string& token,
                     const google::protobuf::MethodDescriptor& method);

}  // namespace trackd
