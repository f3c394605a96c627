version: 2
project_name: powermode

builds:
  - main: ./cmd/powermode
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, CHANGELOG.md, docs/**]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
