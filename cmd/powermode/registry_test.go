package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

// registry serves the packages "left" and "right" to go, npm, pip and uv, on the host's loopback, which only a
// view with the network can reach. Each package has a function word that returns its name.
type registry struct {
	*httptest.Server
	// logins counts those of the requests that log in.
	requests, logins atomic.Int32
}

func (p *project) useRegistry() *registry {
	r, content := &registry{}, map[string][]byte{}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if request.Header.Get("Authorization") != "" {
			r.logins.Add(1)
		}
		if data, ok := content[request.URL.Path]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, request)
		}
	}))
	url := "http://" + r.Listener.Addr().String()
	for _, name := range []string{"left", "right"} {
		module := "example.com/" + name
		content["/go/"+module+"/@v/v1.0.0.info"] = []byte(`{"Version": "v1.0.0"}`)
		content["/go/"+module+"/@v/v1.0.0.mod"] = []byte("module " + module + "\n")
		content["/go/"+module+"/@v/v1.0.0.zip"] = p.zipOf(files{module + "@v1.0.0/a.go": fmt.Sprintf("package %s\nfunc Word() string { return %[1]q }\n", name)})

		tarball := p.tarOf(files{
			"package/package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0", "scripts": {"install": "touch ../../installed"}}`, name),
			"package/index.js":     fmt.Sprintf("exports.word = () => %q;", name),
		})
		content["/npm/"+name+".tgz"] = tarball
		content["/npm/"+name] = fmt.Appendf(nil, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0",
			"hasInstallScript": true, "dist": {"tarball": "%s/npm/%[1]s.tgz", "shasum": "%[3]x"}}}}`, name, url, sha1.Sum(tarball))

		wheel, info := name+"-1.0-py3-none-any.whl", name+"-1.0.dist-info/"
		content["/pip/"+name+"/"] = fmt.Appendf(nil, `<!DOCTYPE html><a href="/pip/%s">%[1]s</a>`, wheel)
		content["/pip/"+wheel] = p.zipOf(files{
			name + ".py": fmt.Sprintf("def word(): return %q\n", name), info + "RECORD": "",
			info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n", info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
		})
	}
	r.Start()
	p.t.Cleanup(r.Close)
	p.env = append(p.env, "GOPROXY="+url+"/go", "GONOSUMDB=*", "GOSUMDB=off", "GOFLAGS=-buildvcs=false -modcacherw",
		"npm_config_registry="+url+"/npm/", "npm_config_update_notifier=false", "PIP_INDEX_URL="+url+"/pip/", "PIP_USER=1", "UV_DEFAULT_INDEX="+url+"/pip/")
	return r
}

func (p *project) zipOf(content files) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range content {
		file, err := archive.Create(name)
		p.must(err)
		_, err = strings.NewReader(text).WriteTo(file)
		p.must(err)
	}
	p.must(archive.Close())
	return data.Bytes()
}

func (p *project) tarOf(content files) []byte {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	for name, text := range content {
		p.must(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		p.must(err)
	}
	p.must(archive.Close())
	p.must(packed.Close())
	return data.Bytes()
}
