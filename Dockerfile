# docs/container.md describes this image. BASE may be any Debian or Ubuntu that has python3.14 on its PATH.
ARG BASE=python:3.14-slim
# Home Assistant's Supervisor sets this when it builds the add-on, and so chooses the last stage.
ARG BUILD_ARCH=

FROM ${BASE} AS system
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates libportaudio2 \
    && rm -rf /var/lib/apt/lists/*

FROM system AS build
COPY pyproject.toml README.md LICENSE /source/
COPY streamscene /source/streamscene
RUN python3.14 -m venv /opt/streamscene && /opt/streamscene/bin/pip install --no-cache-dir /source

FROM system AS installed
COPY --from=build /opt/streamscene /opt/streamscene
# Ubuntu has an account 1000 already.
RUN groupadd --non-unique --gid 1000 streamscene \
    && useradd --non-unique --uid 1000 --gid 1000 --home-dir /data --no-create-home streamscene \
    && install -d -o streamscene -g streamscene /data
# Every command finds the history in /data/streamscene, without an option.
ENV PATH=/opt/streamscene/bin:$PATH XDG_DATA_HOME=/data
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=20s --start-period=60s --retries=3 CMD ["streamscene", "health"]
ENTRYPOINT ["streamscene"]

FROM installed AS image
USER 1000:1000
CMD ["listen", "--config", "/config/streamscene.toml"]

# It starts as root, since only root can read the Supervisor's options, and then becomes the same user.
FROM installed AS image-addon
CMD ["addon", "--user", "streamscene"]

FROM image${BUILD_ARCH:+-addon}
