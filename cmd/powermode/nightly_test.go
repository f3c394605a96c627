package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"powermode/internal/session"
)

const nightlyItems = 6

// nightly returns a project with a folder of tasks, and decodes an example for a scheduler.
func nightly(t *testing.T, example string, into any) *project {
	t.Parallel()
	p := newProject(t, itemFiles(nightlyItems), files{"tasks/mark.yaml": itemsTask})
	p.serve(marker(nil))
	text, err := os.ReadFile("../../examples/nightly/" + example)
	p.must(err)
	p.must(yaml.Unmarshal(text, into))
	return p
}

func TestGitLabExample(t *testing.T) {
	var pipeline struct {
		Shards, Report struct {
			Parallel int
			Script   []string
		}
	}
	p := nightly(t, "gitlab-ci.yml", &pipeline)
	for i := range pipeline.Shards.Parallel {
		p.sh(fmt.Sprintf("git clone -q . ../job%[1]d; cd ../job%[1]d; export CI_PROJECT_DIR=$PWD CI_NODE_INDEX=%[1]d CI_NODE_TOTAL=%d\n%s\ncp -r shards ../repo",
			i+1, pipeline.Shards.Parallel, strings.Join(pipeline.Shards.Script, "\n")))
	}
	merged := p.finish(p.command("sh", "-ec", strings.Join(pipeline.Report.Script, "\n")), filepath.Join(p.repo, "reports"))
	merged.wantTally(t, 0, map[session.Status]int{session.Passed: nightlyItems})
}

func TestKubernetesExample(t *testing.T) {
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
	}
	p := nightly(t, "kubernetes.yaml", &job)
	for i := range job.Spec.Completions {
		p.sh(fmt.Sprintf("export REPOSITORY=$PWD REPORTS=$PWD/../volume JOB_COMPLETION_INDEX=%[1]d; mkdir ../pod%[1]d; cd ../pod%[1]d\n%s",
			i, job.Spec.Template.Spec.Containers[0].Args[0]))
	}
	p.powermode("report", "merge", "../volume").wantTally(t, 0, map[session.Status]int{session.Passed: nightlyItems})
}

func TestNightlyTaskExample(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"services/api/main.go": "package main\n", "services/README.md": ""})
	tasks, err := filepath.Abs("../../examples/nightly/tasks")
	p.must(err)
	if r := p.powermode("run", tasks); r.ID != "ioutil-services-api" || len(r.report.Tasks) != 1 || r.Status != session.Unchanged {
		t.Errorf("%s is %s\n%s", r.ID, r.Status, r.stderr)
	}
}
