package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const forgeToken = "dummy-forge-token-0123456789"

// pull is a pull request as GitHub's API gives it.
type pull struct {
	Number   int     `json:"number"`
	State    string  `json:"state"`
	Title    string  `json:"title"`
	Body     string  `json:"body"`
	URL      string  `json:"html_url"`
	MergedAt *string `json:"merged_at"`
	Head     pullEnd `json:"head"`
	Base     pullEnd `json:"base"`
}

type pullEnd struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// testGitHub is a bare remote, and the part of GitHub's API that is about its pull requests.
type testGitHub struct {
	p *project

	mu    sync.Mutex
	pulls []*pull
}

// withGitHub gives the project an origin, and returns the variables that lead to its API.
func (p *project) withGitHub() (*testGitHub, []string) {
	p.sh("git clone -q --bare . ../remote.git && git remote add origin ../remote.git")
	g := &testGitHub{p: p}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/team/app/pulls", g.serve(g.list))
	routes.HandleFunc("POST /repos/team/app/pulls", g.serve(g.create))
	routes.HandleFunc("PATCH /repos/team/app/pulls/{number}", g.serve(g.update))
	server := httptest.NewServer(routes)
	p.t.Cleanup(server.Close)
	return g, []string{"GITHUB_API_URL=" + server.URL, "GITHUB_SERVER_URL=" + server.URL, "GITHUB_REPOSITORY=team/app"}
}

type pullFields struct{ Title, Body, Head, Base string }

func (g *testGitHub) serve(handle func(*http.Request, pullFields) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		var fields pullFields
		_ = json.NewDecoder(r.Body).Decode(&fields) // a GET has no body
		status, body := http.StatusUnauthorized, any(map[string]string{"message": "Bad credentials"})
		if r.Header.Get("Authorization") == "Bearer "+forgeToken {
			status, body = handle(r, fields)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // the client's error tells
	}
}

func (g *testGitHub) list(r *http.Request, _ pullFields) (int, any) {
	state, head := r.FormValue("state"), r.FormValue("head")
	return http.StatusOK, slices.DeleteFunc(append([]*pull{}, g.pulls...), func(p *pull) bool {
		return state != "all" && p.State != state || head != "" && head != "team:"+p.Head.Ref
	})
}

func (g *testGitHub) create(_ *http.Request, f pullFields) (int, any) {
	tips, err := g.p.command("git", "-C", "../remote.git", "rev-parse", "refs/heads/"+f.Head, "refs/heads/"+f.Base).Output()
	if err != nil || len(f.Body) > 65536 || slices.ContainsFunc(g.pulls, func(p *pull) bool { return p.State == "open" && p.Head.Ref == f.Head }) {
		return http.StatusUnprocessableEntity, map[string]string{"message": "Validation Failed"}
	}
	number := len(g.pulls) + 1
	g.pulls = append(g.pulls, &pull{
		Number: number, State: "open", Title: f.Title, Body: f.Body, URL: fmt.Sprint("https://forge.invalid/pull/", number),
		Head: pullEnd{f.Head, strings.Fields(string(tips))[0]}, Base: pullEnd{Ref: f.Base},
	})
	return http.StatusCreated, g.pulls[number-1]
}

func (g *testGitHub) update(r *http.Request, f pullFields) (int, any) {
	number, _ := strconv.Atoi(r.PathValue("number"))
	p := g.pulls[number-1]
	p.Title, p.Body = f.Title, f.Body
	if f.Base != "" {
		p.Base.Ref = f.Base
	}
	return http.StatusOK, p
}

// all returns the pull requests as they are now.
func (g *testGitHub) all() (pulls []pull) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.pulls {
		pulls = append(pulls, *p)
	}
	return pulls
}

func (g *testGitHub) close(number int, merged bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pulls[number-1].State = "closed"; merged {
		g.pulls[number-1].MergedAt = new("2027-01-01T00:00:00Z")
	}
}
