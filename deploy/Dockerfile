# Build it from the top folder, as `./run image` does. BASE is Debian 12 or later, or Ubuntu 24.04 or
# later.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY run ./
RUN ./run prepare
COPY . .
ARG TRACKD_WERROR=OFF
ARG CCACHE_DIR=/var/cache/ccache
RUN --mount=type=cache,target=/var/cache/ccache ./run package

FROM ${BASE}
# A fixed number, so that volumes outlive images and Kubernetes can tell that it is not root.
RUN groupadd --gid 10001 trackd \
 && useradd --uid 10001 --gid trackd --no-log-init --home-dir /data --shell /usr/sbin/nologin trackd \
 && install -d -o trackd -g trackd -m 700 /data
# The package names the libraries that the programs were linked with.
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/mnt \
    apt-get -qq update \
 && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
      ca-certificates /mnt/trackd_*.deb >/dev/null \
 && apt-get clean && rm -rf /var/lib/apt/lists/*

LABEL org.opencontainers.image.title=trackd \
      org.opencontainers.image.description="gRPC track service for racing games and simulators"
# On these addresses the server starts only with a token, or with TRACKD_INSECURE=true.
ENV TRACKD_LISTEN=0.0.0.0:7450 TRACKD_HTTP=0.0.0.0:7451 TRACKD_DATA=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 7450 7451
# The server reads its whole store through before it listens.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["trackctl", "health"]
CMD ["trackd"]
