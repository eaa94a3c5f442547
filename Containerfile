# Two images. The last is the default.
#
#   docker build --target dev -t quaymaster:dev .    in place of IBM's image for developers, in tests
#   docker build -t quaymaster .                     for production: no objects and no users of its own
#
# Add -f Containerfile for Docker, and --platform linux/amd64,linux/arm64 for both architectures.

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked \
 && install -D --strip target/release/quaymaster /opt/mqm/bin/quaymaster \
 && /opt/mqm/bin/quaymaster links /opt/mqm/bin

FROM docker.io/library/debian:bookworm-slim AS base
COPY --from=build /opt/mqm /opt/mqm
# The slim image has no CAs, which token issuers and the HTTPS calls of flows need.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Any user id may run it. The first to start makes the data folder, which only that id can read.
RUN mkdir -p /etc/mqm/pki /mnt/mqm && chmod 1777 /mnt/mqm
ENV PATH=/opt/mqm/bin:$PATH QUAYMASTER_DATA=/mnt/mqm/data
USER 1001
VOLUME /mnt/mqm
EXPOSE 1414 9157 9414 9443
HEALTHCHECK --interval=10s CMD ["chkmqhealthy"]
ENTRYPOINT ["runmqdevserver"]

FROM base AS dev
ENV QUAYMASTER_INSECURE_LOGINS=true

FROM base AS server
ENV MQ_DEV=false
