FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY client_sdk client_sdk
COPY migrations migrations
COPY service service
RUN python -m venv /opt/earkey && /opt/earkey/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.14-slim
RUN useradd --uid 10001 earkey && install -d -o earkey -m 700 /data
COPY --from=build /opt/earkey /opt/earkey
ENV PATH=/opt/earkey/bin:$PATH EARKEY_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
CMD ["earkey", "serve", "--host", "0.0.0.0"]
