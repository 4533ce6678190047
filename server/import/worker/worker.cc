#include "server/import/worker/worker.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/import/mesh_data.h"
#include "server/import/mesh_data.pb.h"
#include "server/import/worker/model_reader.h"
#include "server/import/worker_vector.h"

namespace trackd {
namespace {

bool Limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  return setrlimit(resource, &limit) == 0;
}

bool Confine([[maybe_unused]] std::uint64_t memory_bytes) {
  constexpr int kYieldToQueries = 10;
  setpriority(PRIO_PROCESS, 0, kYieldToQueries);
#ifndef __SANITIZE_ADDRESS__  // It reserves terabytes of address space.
  if (!Limit(RLIMIT_AS, memory_bytes)) return false;
#endif
  return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         Limit(RLIMIT_CORE, 0) && Limit(RLIMIT_FSIZE, 0) && Limit(RLIMIT_NOFILE, 0);
}

// Assimp catches bad_alloc and reports it as a bad file, so the reply is made ready beforehand.
void ReplyWhenMemoryRunsOut(std::uint64_t memory_bytes) {
  internal::WorkerReply reply;
  reply.set_over_limit(true);
  reply.set_error(fmt::format(
      "reading it needs over {} MB of memory; it is damaged, or too large for this server",
      memory_bytes >> 20));
  static const std::string kReply = reply.SerializeAsString();
  std::set_new_handler(
      [] { _exit(write(STDOUT_FILENO, kReply.data(), kReply.size()) > 0 ? 0 : 1); });
}

// The result's name is that in `message`, which must outlive it.
Frame DecodeFrame(const internal::WorkerRequest::Frame& message) {
  return {.name = message.name(),
          .x = Decode(message.x()),
          .y = Decode(message.y()),
          .z = Decode(message.z()),
          .units_per_m = message.units_per_m(),
          .origin = Decode(message.origin())};
}

absl::Status Convert(internal::WorkerReply& reply) {
  internal::WorkerRequest request;
  if (!request.ParseFromFileDescriptor(STDIN_FILENO) || request.files().empty())
    return Invalid("there is no model");
  std::vector<NamedFile> files;
  for (internal::WorkerRequest::File& file : *request.mutable_files()) {
    files.push_back({file.name(), std::move(*file.mutable_content())});
  }
  const ModelOptions options{DecodeFrame(request.frame()), request.scale(),
                             request.may_move_origin(), request.max_triangles()};
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(const Model model, ReadModel(std::move(files), options, notes));
  Encode(model.frame.origin, reply.mutable_origin());
  reply.set_mesh(EncodeMesh(model.mesh));
  for (const std::string& note : notes) reply.add_notes(ToUtf8(note));
  return absl::OkStatus();
}

}  // namespace

void RunImportWorker(std::uint64_t memory_bytes) {
  ReplyWhenMemoryRunsOut(memory_bytes);
  if (!Confine(memory_bytes)) _exit(1);
  internal::WorkerReply reply;
  if (const absl::Status status = Convert(reply); !status.ok()) {
    reply.set_error(ToUtf8(MessageOf(status)));
    reply.set_over_limit(absl::IsResourceExhausted(status));
  }
  _exit(reply.SerializeToFileDescriptor(STDOUT_FILENO) ? 0 : 1);
}

}  // namespace trackd
