// The checksum of uploads and of mesh contents: SHA-256, in lower-case hex.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace trackd {

class Sha256 {
 public:
  Sha256();

  void Add(std::string_view bytes);

  // Ends the sum: nothing may be added afterwards.
  std::string Finish();

  static std::string Of(std::string_view bytes);

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// 128 unpredictable bits, in hex.
std::string RandomToken();

}  // namespace trackd
