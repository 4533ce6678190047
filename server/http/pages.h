// What the HTTP port has to GET: the editor's files and /metrics. It never reads the disk.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/editor/files.h"
#include "server/http/protocol/http_connection.h"
#include "server/observability/metrics.h"
#include "server/rpc/backend.h"

namespace trackd {

// Thread-safe.
class Pages {
 public:
  Pages(Backend& backend, Metrics& metrics);

  // Answers a request whose head has been read, whatever its method and path. It does not block.
  void Serve(const std::shared_ptr<HttpConnection>& connection) const;

 private:
  struct File {
    EditorFile file;
    std::string etag;
  };

  void ServeMetrics(HttpConnection& connection) const;

  Backend& backend_;
  Metrics& metrics_;
  std::map<std::string_view, File> files_;  // By path.
};

}  // namespace trackd
