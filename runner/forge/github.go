// Package forge keeps pull requests on GitHub.
package forge

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"powermode/internal/lazy"

	"github.com/google/go-github/v93/github"
)

// Host is a GitHub server, and the token for it. Only the operator's environment names it.
type Host struct {
	server, api, token string
	// repository is owner/name, if the environment gives it.
	repository string
}

// HostFrom reads the variables that GitHub Actions sets.
func HostFrom(getenv func(string) string) Host {
	host := Host{
		server:     strings.TrimSuffix(cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com"), "/"),
		api:        "https://api.github.com",
		token:      cmp.Or(getenv("GH_TOKEN"), getenv("GITHUB_TOKEN")),
		repository: getenv("GITHUB_REPOSITORY"),
	}
	if host.server != "https://github.com" {
		host.api = host.server + "/api/v3"
	}
	host.api = cmp.Or(getenv("GITHUB_API_URL"), host.api)
	return host
}

// GitEnv makes git send the token to this server, and to no other.
func (h Host) GitEnv(getenv func(string) string) []string {
	if h.token == "" {
		return nil
	}
	n, _ := strconv.Atoi(getenv("GIT_CONFIG_COUNT")) // unset is none
	header := "Authorization: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+h.token))
	var env []string
	// The empty value drops a header that a checkout left, since GitHub refuses two.
	for _, value := range []string{"", header} {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=http.%s/.extraheader", n, h.server), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
		n++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", n))
}

var remoteAddress = lazy.Regexp(`^(?:\w+://)?(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/]([^/]+/[^/]+?)(?:\.git)?/?$`)

// ErrNoPullRequests means that a remote can only be pushed to.
var ErrNoPullRequests = errors.New("no pull request")

// Repository returns the repository that is named as owner/name or, failing that, that a remote's URL leads to.
func (h Host) Repository(name, remoteURL string) (*Repository, error) {
	server, err := url.Parse(h.server)
	if err != nil {
		return nil, fmt.Errorf("GITHUB_SERVER_URL: %w", err)
	}
	if match := remoteAddress().FindStringSubmatch(remoteURL); match != nil && strings.EqualFold(match[1], server.Hostname()) {
		name = cmp.Or(name, match[2])
	}
	name = cmp.Or(name, h.repository)
	owner, repo, _ := strings.Cut(name, "/")
	switch {
	case name == "":
		return nil, fmt.Errorf("%w, because the remote is not on %s (see --repo)", ErrNoPullRequests, server.Host)
	case owner == "" || repo == "" || strings.Contains(repo, "/"):
		return nil, fmt.Errorf("%q is not a repository's owner/name", name)
	case h.token == "":
		return nil, fmt.Errorf("%w, because GITHUB_TOKEN is not set", ErrNoPullRequests)
	}
	client, err := github.NewClient(github.WithAuthToken(h.token), github.WithURLs(&h.api, nil), github.WithTimeout(time.Minute))
	return &Repository{client.PullRequests, owner, repo}, err
}

// Repository is the pull requests of one repository.
type Repository struct {
	pulls       *github.PullRequestsService
	owner, name string
}

// State is what became of a pull request.
type State int

// The states. Absent is that of the zero PullRequest.
const (
	Absent State = iota
	Open
	Merged
	Declined
)

// PullRequest is one that exists.
type PullRequest struct {
	State  State
	Number int
	URL    string
	// Head is the commit at its tip.
	Head string
	Proposal
}

// Proposal is what a pull request says.
type Proposal struct{ Title, Body, Base string }

// marker tells powermode's pull requests from others.
const marker = "<!-- powermode -->\n"

func pullRequestOf(pull *github.PullRequest) PullRequest {
	state := Declined
	if pull.GetState() == "open" {
		state = Open
	} else if pull.MergedAt != nil {
		state = Merged
	}
	return PullRequest{state, pull.GetNumber(), pull.GetHTMLURL(), pull.GetHead().GetSHA(), Proposal{pull.GetTitle(), strings.TrimPrefix(pull.GetBody(), marker), pull.GetBase().GetRef()}}
}

// Find returns a branch's open pull request, else its newest.
func (r *Repository) Find(ctx context.Context, branch string) (found PullRequest, err error) {
	for pull, err := range r.pulls.ListIter(ctx, r.owner, r.name, &github.PullRequestListOptions{State: "all", Head: r.owner + ":" + branch}) {
		if err != nil {
			return found, err
		}
		if next := pullRequestOf(pull); pull.GetHead().GetRef() == branch && found.State != Open && (next.State == Open || next.Number > found.Number) {
			found = next
		}
	}
	return found, nil
}

// CountOpen counts the open pull requests that powermode made.
func (r *Repository) CountOpen(ctx context.Context) (count int, err error) {
	for pull, err := range r.pulls.ListIter(ctx, r.owner, r.name, &github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{PerPage: 100}}) {
		if err != nil {
			return 0, err
		}
		if strings.Contains(pull.GetBody(), strings.TrimSpace(marker)) {
			count++
		}
	}
	return count, nil
}

// Create opens a pull request, and returns its URL.
func (r *Repository) Create(ctx context.Context, branch string, proposal Proposal, draft bool) (string, error) {
	pull, response, err := r.pulls.Create(ctx, r.owner, r.name, github.CreatePullRequest{
		Title: &proposal.Title, Body: new(marker + proposal.Body), Head: branch, Base: proposal.Base, Draft: &draft,
	})
	if err != nil && response != nil && response.StatusCode == http.StatusForbidden {
		err = fmt.Errorf(`%w; the token needs "pull-requests: write", and the repository's settings must allow GitHub Actions to create pull requests`, err)
	}
	return pull.GetHTMLURL(), err
}

// Update makes an open pull request say something else.
func (r *Repository) Update(ctx context.Context, pull PullRequest, proposal Proposal) error {
	if pull.Proposal == proposal {
		return nil
	}
	edit := &github.PullRequest{Title: &proposal.Title, Body: new(marker + proposal.Body)}
	if proposal.Base != pull.Base {
		edit.Base = &github.PullRequestBranch{Ref: &proposal.Base}
	}
	_, _, err := r.pulls.Edit(ctx, r.owner, r.name, pull.Number, edit)
	return err
}
