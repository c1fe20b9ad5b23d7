FROM python:3.11.14-slim-bookworm AS base
COPY deploy/image/siftstream /usr/local/bin/siftstream

FROM base AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
RUN python -m venv --without-pip /opt/siftstream \
    && python -m pip --python /opt/siftstream/bin/python install --no-cache-dir --constraint constraints.txt . \
    && find /opt/siftstream/lib -type d -name tests -prune -exec rm -r {} +
RUN mkdir /opt/siftstream/kernels \
    && siftstream compile \
    && cp -R /tmp/kernels /opt/siftstream

FROM base
COPY --from=build /opt/siftstream /opt/siftstream
# Off loopback a worker refuses to start without SIFTSTREAM_TOKEN.
ENV SIFTSTREAM_HOST=0.0.0.0
USER 10001:10001
EXPOSE 6066 2775
ENTRYPOINT ["siftstream"]
CMD ["serve"]
