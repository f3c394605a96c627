# Build this from the root of powermode's source:
#   docker build -f examples/nightly/Dockerfile -t registry.example/powermode .
# BASE needs git, and whatever your checks need.
ARG BASE=golang:1.26

FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /powermode ./cmd/powermode

FROM ${BASE}
COPY --from=build /powermode /usr/local/bin/powermode
RUN useradd --create-home --non-unique --uid 1000 powermode
USER 1000
# Caches belong in HOME, which commands can write to in private.
ENV GOPATH=/home/powermode/go
WORKDIR /home/powermode
