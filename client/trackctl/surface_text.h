// The options and the printed forms of kerbs, run-off and zones, which several commands share.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cpp/messages.h"
#include "client/trackctl/command.h"
#include "core/track/model/model.h"

namespace trackd {

// --kerb, --runoff, their grips, and --side. ReadEdges() lists in `mask` the sides that it writes.
std::vector<Parameter> EdgeParameters();
absl::Status ReadEdges(const Invocation& call, v1::InterfaceFields* fields,
                       google::protobuf::FieldMask* mask);

// "kerb 1.5 m with grip 0.9, run-off 8 m with grip 0.5", or "none".
std::string DescribeEdge(const Edge& edge);

// As --kind takes it.
std::string ZoneKindName(v1::Zone::Kind kind);

// Such as: surface "wet" with grip 0.6, from interface 4 to 9, t 0 to 0.5
std::string DescribeZone(const v1::Zone& zone);

}  // namespace trackd
