"""The client of a server. Only this part of the package needs grpcio and protobuf."""
