# From the root of a checkout: docker build -f deploy/Dockerfile -t tenon .
FROM debian:12-slim AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends make libpq-dev
COPY . /src
RUN make -C /src deb \
    && cp /src/build/tenon_*.deb /tenon.deb

FROM debian:12-slim
COPY --from=build /tenon.deb /tmp/tenon.deb
# The package names the libraries that the binary needs, so they are not listed again here.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/tenon.deb \
    && rm -rf /tmp/tenon.deb /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin tenon \
    && install -d -o tenon -g tenon -m 0700 /var/lib/tenon \
    && install -d /etc/tenon/contracts \
    && touch /etc/tenon/tenon.yaml
ENV TENON_STORE=/var/lib/tenon/tenon.db
ENV TENON_CONFIG=/etc/tenon/tenon.yaml
USER 10001:10001
VOLUME /var/lib/tenon
EXPOSE 8080
ENTRYPOINT ["tenon"]
CMD ["serve", "--contracts", "/etc/tenon/contracts", "--listen", "0.0.0.0:8080", "--access-log", "-"]
