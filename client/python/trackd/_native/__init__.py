"""libtrackd in this process, through ctypes. Nothing here needs gRPC or Protobuf."""
