# Any Debian-like image with python3 (3.11 or later) and its venv module will do.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
# Optional parts, separated by commas: onnx, s3, dask.
ARG EXTRAS=onnx
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/fitline \
    && /opt/fitline/bin/pip install --no-cache-dir --constraint locks/fitline.txt ".[${EXTRAS}]"

FROM ${BASE}
RUN useradd --uid 10001 --no-create-home fitline && install --directory --owner fitline /models
COPY --from=build /opt/fitline /opt/fitline
# On this address the service starts only with FITLINE_API_KEY or FITLINE_NO_AUTH.
ENV PATH=/opt/fitline/bin:$PATH FITLINE_HOST=0.0.0.0 FITLINE_PORT=8000 FITLINE_STORE=/models
USER 10001
VOLUME /models
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
    CMD ["python3", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['FITLINE_PORT'])); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["fitline", "serve"]
