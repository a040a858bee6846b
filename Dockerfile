# hb with git and Claude Code. Add what your `setup` and `verify` need.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The build sees no git data, so `hb --version` prints what --build-arg VERSION says.
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /hb ./cmd/hb

FROM node:24-slim
ARG AGENT=@anthropic-ai/claude-code
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git git-lfs tini \
 && rm -rf /var/lib/apt/lists/* \
 && npm install --global "$AGENT"
COPY --from=build /hb /usr/local/bin/hb
COPY LICENSE /usr/local/share/doc/hb/copyright
USER 1000:1000
ENV HOME=/home/node
ENTRYPOINT ["tini", "--", "hb"]
CMD ["beat"]
