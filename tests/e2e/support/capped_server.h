// The fixture of tests that give a server as much work as its limits allow.
#pragma once

#include "absl/time/time.h"
#include "tests/e2e/support/web_served.h"

namespace trackd {

// The server's memory is capped, so that a request which runs away fails its test and harms
// nothing else.
class CappedServer : public WebServed {
 protected:
  static constexpr double kMegabyte = 1 << 20;

  CappedServer() { RestartCapped(); }
  void RestartCapped(const Words& flags = {});

  // Makes session "s" a level ring round the origin, 12 m wide, of about this many interfaces.
  void MakeRing(int interfaces, double length_m) const;

  // Sends one request, in Protobuf's text format, to the RPC of this name, and reads all its
  // responses. The request goes to session "s" unless it names another. This returns only once the
  // server has ended the call too, and throws if it does not.
  absl::Status Send(const std::string& rpc, const std::string& request,
                    absl::Duration deadline = absl::Minutes(2)) const;

  // How many calls of this RPC the server has ended: in all, or with this status code.
  int Ended(const std::string& rpc, const std::string& code = "") const;

  // Fails the test if the server has ever had more in memory. A sanitizer's build is not judged.
  void ExpectPeakUnder(double megabytes) const;
};

// `text` for each number from 0 up to `count`, with that number in place of each "#".
std::string Repeat(int count, const std::string& text);

// The fields of an edit that writes the most and the longest attributes.
std::string LargestAttributes(char filler = 'x');

}  // namespace trackd
