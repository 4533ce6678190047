#include "server/http/pages.h"

#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "server/rpc/endpoint.h"

namespace trackd {
namespace {

constexpr EditorFile kNoEditor = {
    "/index.html", kPlainText, "This trackd was built without the editor (TRACKD_EDITOR=OFF).\n"};

std::string EtagOf(std::string_view content) { return '"' + Sha256::Of(content) + '"'; }

absl::Status CheckMayScrape(const Tokens& tokens, std::string_view authorization) {
  ASSIGN_OR_RETURN(const Caller caller, tokens.Identify(BearerOf(authorization), ""));
  return caller.CheckUnscoped();
}

}  // namespace

Pages::Pages(Backend& backend, Metrics& metrics) : backend_(backend), metrics_(metrics) {
  std::vector<EditorFile> files = EditorFiles();
  if (files.empty()) files.push_back(kNoEditor);
  for (const EditorFile& file : files) files_[file.path] = {file, EtagOf(file.content)};
  files_["/"] = files_.at("/index.html");
}

void Pages::Serve(const std::shared_ptr<HttpConnection>& connection) const {
  const RequestHead& request = connection->request();
  const auto found = files_.find(request.path);
  if (found == files_.end() && request.path != "/metrics")
    return connection->Respond({404}, "there is no such page; the editor is at /\n");
  if (request.method != "GET" && request.method != "HEAD") {
    return connection->Respond({.status = 405, .others = {{"Allow", "GET, HEAD"}}},
                               "this page takes only GET and HEAD\n");
  }
  if (found == files_.end())
    return connection->RunOnWorker([this, connection] { ServeMetrics(*connection); });
  const auto& [file, etag] = found->second;
  const std::string_view held = request.Header("if-none-match");
  const bool unchanged = held == "*" || held.find(etag) != std::string_view::npos;
  connection->Respond({unchanged ? 304 : 200, file.content_type, "no-cache", {{"ETag", etag}}},
                      std::string(unchanged ? "" : file.content));
}

void Pages::ServeMetrics(HttpConnection& connection) const {
  const absl::Status allowed =
      CheckMayScrape(backend_.tokens, connection.request().Header("authorization"));
  if (!allowed.ok()) {
    return connection.Respond({.status = 401, .others = {{"WWW-Authenticate", "Bearer"}}},
                              MessageOf(allowed) + "\n");
  }
  backend_.sessions.UpdateGauges();
  metrics_.SetOpenStreams(backend_.quotas.open_streams());
  connection.Respond({.content_type = "text/plain; version=0.0.4; charset=utf-8"},
                     metrics_.Render());
}

}  // namespace trackd
