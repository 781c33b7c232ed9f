# Build from the repository root: docker build -f docker/Dockerfile -t safety-kg .
# onnxruntime has no build for Python 3.15.
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/safety-kg && /opt/safety-kg/bin/pip install --no-cache-dir /source

FROM python:3.14-slim
COPY --from=build /opt/safety-kg /opt/safety-kg
RUN useradd --uid 10001 --create-home kg && install --directory --owner kg --group kg /data
ENV PATH=/opt/safety-kg/bin:$PATH KG_GRAPH=/data/graph
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["kg"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
