FROM rust:1.95-slim-bookworm AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends make pkg-config libxslt1-dev
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
# What your jobs need, such as "python3 jq", or "libsaxonhe-java default-jdk-headless" for XSLT 2.0.
ARG PACKAGES=""
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl libxslt1.1 tini tzdata $PACKAGES \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/jobgate /usr/local/bin/jobgate
# The starter configuration has no <security>, so it listens on the container's loopback alone.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/jobgate --shell /usr/sbin/nologin jobgate \
 && install -d -o jobgate -g jobgate -m 750 /var/lib/jobgate \
 && jobgate init /etc/jobgate

USER 10001:10001
WORKDIR /var/lib/jobgate
VOLUME /var/lib/jobgate
EXPOSE 4444
ENV HEALTH_URL=http://127.0.0.1:4444/health
HEALTHCHECK --interval=10s --timeout=5s CMD curl --fail --silent --show-error --insecure --noproxy '*' "$HEALTH_URL"
# tini reaps what scripts leave behind, and passes SIGTERM to the gateway alone.
ENTRYPOINT ["tini", "--", "jobgate"]
CMD ["serve", "--config", "/etc/jobgate/scheduler.xml", "--data", "/var/lib/jobgate"]
