# docker build -t xrayd .
# docker run --gpus all -p 127.0.0.1:8080:8080 -v xrayd:/data xrayd --allow-unauthenticated
#
# Without --gpus it traces on the CPU. The two images must be of one Debian or Ubuntu release; a build image
# without a CUDA toolkit gives a program for the CPU alone.
#
# A program built with CUDA 12 runs on drivers from 525, and holds its CUDA runtime. NVIDIA's runtime image would
# add only a check that refuses most drivers before 570.
ARG BUILD_IMAGE=nvidia/cuda:12.8.1-devel-ubuntu24.04
ARG RUNTIME_IMAGE=ubuntu:24.04

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY deploy/install-packages deploy/packages.txt deploy/
RUN deploy/install-packages build package
COPY . .
RUN cmake -B /build \
 && cmake --build /build --parallel "$(nproc)" --target xrayd \
 && cpack --config /build/CPackConfig.cmake -B /packages

FROM ${RUNTIME_IMAGE}
# The package names the libraries that the program needs. curl is for the health check.
COPY --from=build /packages/*.deb /tmp/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/*.deb curl \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin xrayd \
 && install -d -o xrayd -g xrayd /data

# The first two ask NVIDIA's container runtime for the driver. The path is where GKE mounts it.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENV XRAYD_BIND=0.0.0.0 XRAYD_PORT=8080 XRAYD_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
# The second try is for a daemon with TLS, whose certificate will not name 127.0.0.1.
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
  CMD curl -fs --noproxy '*' "http://127.0.0.1:$XRAYD_PORT/readyz" \
   || curl -fsk --noproxy '*' "https://127.0.0.1:$XRAYD_PORT/readyz" || exit 1
ENTRYPOINT ["xrayd"]
