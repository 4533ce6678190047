// Converts the edit messages into core's edits, and their results into messages. Field masks end
// here: core sees only patches, in which each field is written, cleared or left alone.
#pragma once

#include "absl/status/statusor.h"
#include "core/track/model/edits.h"
#include "trackd/v1/edit.pb.h"

namespace trackd {

// Fails on a message that means nothing, such as a mask with an unknown field. Values are checked
// when the batch is applied.
absl::StatusOr<EditBatch> Decode(const google::protobuf::RepeatedPtrField<v1::Edit>& edits);

// The interfaces that the edits expect to be unchanged.
absl::StatusOr<Expectations> DecodeExpectations(
    const google::protobuf::RepeatedPtrField<v1::Edit>& edits);

Range Decode(const v1::Range& message);
absl::StatusOr<SnapRequest> Decode(const v1::SnapOptions& message);

void Encode(const std::vector<EditResult>& results,
            google::protobuf::RepeatedPtrField<v1::EditResult>* messages);

}  // namespace trackd
