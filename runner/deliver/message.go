package deliver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"powermode/internal/lazy"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/provenance"
)

// forgeDirective matches what a forge would obey in a model's text.
var forgeDirective = lazy.Regexp(`(?im)` +
	`\[(skip[ -]\w+|\w+[ -]skip|no ci)\]|` + // words that skip CI
	`\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +\S*#\d|` + // or close an issue
	`\B@\w|` + // mentions
	`^[\w-]+-(by|task|tree|spec|relaxed|repair|dirty|evidence|checks|proof|caveat|unexercised) *:`) // trailers

func defused(text string) string {
	defuse := strings.NewReplacer("[", "(", "]", ")", "#", "issue ", ":", ",", "@", "@\u200b")
	return forgeDirective().ReplaceAllStringFunc(text, defuse.Replace)
}

// CoAuthors returns the names by which a commit credits models.
func CoAuthors(models []string) (authors []string) {
	for _, model := range models {
		name := plain.Line(strings.NewReplacer("<", "", ">", "").Replace(model), 100)
		authors = append(authors, name+" <noreply@powermode.invalid>")
	}
	return authors
}

func (d delivery) message() string {
	task := d.proof.Task()
	account := defused(plain.Clip(plain.Text(d.account.Text), 4000))
	var goal string
	text := strings.TrimSpace(plain.Clip(plain.Text(task.Goal), 1000))
	if text != "" && strings.TrimSuffix(text, ".") != task.Title {
		goal = provenance.GoalLabel + text
	}
	basis := provenance.VerifiedLabel + plain.Line(task.CheckList(), 500) + "."
	if task.Unchecked() {
		basis = provenance.UnverifiedLabel + "the task has no checks."
	} else if ended := d.proof.Ending(); ended.Status == session.Unverified {
		basis = provenance.UnverifiedLabel + ended.Detail + "."
	}
	return d.Secrets.Mask(plain.Paragraphs(
		plain.Line(task.Title, 200),
		ansi.Wordwrap(strings.TrimSpace(account), 72, ""),
		goal,
		plain.Join("\n", basis, d.account.Caveat),
		d.trailers(),
	))
}

func (d delivery) trailers() string {
	var lines []string
	add := func(key provenance.Trailer, value any) {
		if line := fmt.Sprintf("%s: %v\n", key, value); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	task, ended := d.proof.Task(), d.proof.Ending()
	add(provenance.Task, task.ID)
	add(provenance.Tree, d.proof.Change().Tree)
	add(provenance.Spec, provenance.SpecOf(task, d.Repo.Prefix))
	if ended.Evidence != "" {
		add(provenance.Evidence, ended.Evidence)
	}
	if len(ended.Relaxed) > 0 {
		add(provenance.Relaxed, len(ended.Relaxed))
	}
	add(provenance.Proof, provenance.Rules)
	if len(ended.Unexercised) > 0 {
		add(provenance.Unexercised, len(ended.Unexercised))
	}
	for _, caveat := range ended.Caveats {
		add(provenance.Caveat, defused(plain.Line(caveat, 600)))
	}
	if head, err := provenance.Read(d.Repo, d.Repo.Head); err == nil && task.Goal == "" {
		add(provenance.Repair, head.Repairs()+1)
	}
	for _, author := range d.account.Authors {
		add(provenance.Author, author)
	}
	return strings.Join(lines, "")
}
