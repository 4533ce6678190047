#include "server/import/mesh_importer.h"

#include "core/base/errors.h"
#include "server/import/mesh_data.h"
#include "server/import/mesh_data.pb.h"
#include "server/import/worker_vector.h"
#include "server/posix/child_process.h"

namespace trackd {
namespace {

// A damaged file of a few bytes should not get what the largest model needs.
constexpr std::uint64_t kBaseMemoryBytes = std::uint64_t{2} << 30;
constexpr std::uint64_t kMemoryPerInputByte = 64;
constexpr absl::Duration kBaseTime = absl::Seconds(15);
constexpr absl::Duration kTimePerInputByte = absl::Microseconds(2);

constexpr size_t kMaxReplyBytes = std::numeric_limits<int>::max();  // The most Protobuf parses.

void EncodeFrame(const Frame& frame, internal::WorkerRequest::Frame* message) {
  message->set_name(std::string(frame.name));
  Encode(frame.x, message->mutable_x());
  Encode(frame.y, message->mutable_y());
  Encode(frame.z, message->mutable_z());
  message->set_units_per_m(frame.units_per_m);
  Encode(frame.origin, message->mutable_origin());
}

absl::Status Explain(const ChildOutcome& outcome, absl::Duration time) {
  if (outcome.end == ChildOutcome::End::kCancelled)
    return Error(reason::kCancelled, "the import was cancelled");
  if (outcome.end == ChildOutcome::End::kTimedOut) {
    return Error(reason::kLimitExceeded,
                 "reading it took over {:.0f} s; it is damaged, or too large for this server",
                 absl::ToDoubleSeconds(time));
  }
  if (outcome.end == ChildOutcome::End::kTooMuchOutput) {
    return Error(reason::kLimitExceeded,
                 "it is over 2 GB once converted; split it into several meshes");
  }
  return Error(
      reason::kBadFile,
      "the model reader crashed on it ({} {}); it is truncated or damaged, so export it again",
      outcome.end == ChildOutcome::End::kSignalled ? "signal" : "exit status", outcome.code);
}

}  // namespace

absl::StatusOr<ImportedMesh> ImportMesh(const std::string& program, std::vector<NamedFile> files,
                                        const Frame& frame, const ImportLimits& limits,
                                        absl::FunctionRef<bool()> cancelled, double scale,
                                        bool may_move_origin) {
  std::string input;
  {
    internal::WorkerRequest request;
    EncodeFrame(frame, request.mutable_frame());
    request.set_may_move_origin(may_move_origin);
    request.set_scale(scale);
    request.set_max_triangles(limits.max_triangles);
    for (NamedFile& file : files) {
      internal::WorkerRequest::File* added = request.add_files();
      added->set_name(file.name);
      added->set_content(std::move(file.content));
    }
    input = request.SerializeAsString();
  }
  const std::uint64_t memory_bytes =
      std::min(limits.memory_bytes, kBaseMemoryBytes + kMemoryPerInputByte * input.size());
  const absl::Duration time = std::min(limits.time, kBaseTime + kTimePerInputByte * input.size());
  ASSIGN_OR_RETURN(ChildOutcome outcome,
                   RunChild({program, kWorkerArgument, std::to_string(memory_bytes)}, input,
                            {time, kMaxReplyBytes}, cancelled));
  std::string().swap(input);
  internal::WorkerReply reply;
  if (outcome.end != ChildOutcome::End::kExited || outcome.code != 0 ||
      !reply.ParseFromString(std::exchange(outcome.output, {}))) {
    return Explain(outcome, time);
  }
  if (!reply.error().empty()) {
    return Error(reply.over_limit() ? reason::kLimitExceeded : reason::kBadFile, "{}",
                 reply.error());
  }
  // The worker has read a stranger's file, so nothing that it says is taken on trust.
  absl::StatusOr<Mesh> mesh = DecodeMesh(reply.mesh());
  if (!mesh.ok()) return Error(reason::kBadFile, "{}", MessageOf(mesh.status()));
  return ImportedMesh{*std::move(mesh),
                      std::move(*reply.mutable_mesh()),
                      {reply.notes().begin(), reply.notes().end()},
                      Decode(reply.origin())};
}

}  // namespace trackd
