#include "tests/bench/nudger.h"

#include "client/cpp/transfers.h"
#include "core/formats/track_file.h"
#include "proto/codec/model_codec.h"
#include "tests/support/checks.h"

namespace trackd {

Nudger::Nudger(const Client& client, size_t count)
    : client_(client),
      session_(std::to_string(count)),
      points_(WindingLoop(random_, count, 5.0 * static_cast<double>(count))) {
  v1::ImportTrackRequest request;
  request.set_session(session_);
  request.set_create_session(true);
  request.add_files()->set_upload_id(
      Must(Upload(client, session_, Must(ExportTrack({track()}, {})).bytes)));
  Must(client.Call(request));
}

Vec3 Nudger::Move() {
  const size_t index = random_.Below(points_.size());
  const Vec3 to = points_[index] + Horizontal(random_.Within(0.2));
  v1::EditTrackRequest edit;
  edit.set_session(session_);
  edit.mutable_write()->set_request_id(fmt::format("{:032x}", random_.Below(~size_t{0})));
  v1::UpdateInterface* update = edit.add_edits()->mutable_update_interface();
  update->mutable_interface()->set_id(index + 1);
  Encode(to, update->mutable_fields()->mutable_position());
  Must(client_.Call(edit));
  return to;
}

}  // namespace trackd
