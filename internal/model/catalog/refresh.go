//go:build ignore

// Refresh rewrites models.tsv and its licence from a wheel of LiteLLM. `make prices` runs it.
//
//	go run refresh.go WHEEL FOLDER
package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// presets maps LiteLLM's providers to ours.
var presets = map[string]string{
	"openai": "openai", "anthropic": "anthropic", "azure": "azure", "gemini": "gemini", "deepseek": "deepseek",
	"groq": "groq", "mistral": "mistral", "xai": "xai", "bedrock_converse": "bedrock", "bedrock_mantle": "bedrock",
}

var longRate = regexp.MustCompile(`^input_cost_per_token(_above_(\d+)k_tokens)$`)

type entry map[string]any

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: refresh WHEEL FOLDER")
	}
	if err := refresh(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func refresh(wheelPath, folder string) error {
	wheel, err := zip.OpenReader(wheelPath)
	if err != nil {
		return err
	}
	defer wheel.Close()
	version := strings.Split(filepath.Base(wheelPath), "-")[1]
	table, tableErr := fs.ReadFile(wheel, "litellm/model_prices_and_context_window_backup.json")
	licence, licenceErr := fs.ReadFile(wheel, "litellm-"+version+".dist-info/licenses/LICENSE")
	var entries map[string]entry
	if err := cmp.Or(tableErr, licenceErr, json.Unmarshal(table, &entries)); err != nil {
		return err
	}
	lines := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if name, ok := entries[key].name(key); ok && lines[name] == "" {
			lines[name] = name + "\t" + entries[key].line() + "\n"
		}
	}
	if len(lines) == 0 {
		return errors.New("no model was found; has the table's format changed?")
	}
	text := fmt.Sprintf("# Made on %s by `make prices` from the table in LiteLLM %s, under the terms of LICENSE.litellm.\n", time.Now().Format(time.DateOnly), version) +
		"# name, window, output limit, thinking, dollars for a million tokens (input, output, cache read, cache write), long above, the same four\n" +
		strings.Join(slices.Sorted(maps.Values(lines)), "")
	return cmp.Or(
		os.WriteFile(filepath.Join(folder, "models.tsv"), []byte(text), 0o666),
		os.WriteFile(filepath.Join(folder, "LICENSE.litellm"), licence, 0o666),
	)
}

// name is ours for an entry, if it is a priced model that can call tools.
func (e entry) name(key string) (string, bool) {
	provider, _ := e["litellm_provider"].(string)
	name := strings.TrimPrefix(key, provider+"/")
	regional := strings.Contains(name, "/") && provider != "groq"
	usable := (e["mode"] == "chat" || e["mode"] == "responses") && e["supports_function_calling"] == true
	priced := e.number("input_cost_per_token") > 0 && e.number("output_cost_per_token") > 0
	return presets[provider] + "/" + name, presets[provider] != "" && usable && priced && !regional
}

func (e entry) number(key string) float64 {
	n, _ := e[key].(float64)
	return n
}

func (e entry) line() string {
	thinking := "none"
	if e["supports_adaptive_thinking"] == true {
		thinking = "adaptive"
	} else if e["supports_reasoning"] == true {
		thinking = "reasons"
	}
	long := "0\t0\t0\t0\t0"
	for _, key := range slices.Sorted(maps.Keys(e)) {
		if match := longRate.FindStringSubmatch(key); match != nil {
			long = match[2] + "000\t" + e.rates(match[1])
		}
	}
	return fmt.Sprintf("%.0f\t%.0f\t%s\t%s\t%s", e.number("max_input_tokens"), e.number("max_output_tokens"), thinking, e.rates(""), long)
}

// rates gives the four prices of a tier. Cached tokens with no price of their own cost as much as any input.
func (e entry) rates(tier string) string {
	var rates []string
	for _, key := range []string{"input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost", "cache_creation_input_token_cost"} {
		rate := cmp.Or(e.number(key+tier), e.number(key), e.number("input_cost_per_token"+tier))
		rates = append(rates, strconv.FormatFloat(rate*1e6, 'g', 6, 64))
	}
	return strings.Join(rates, "\t")
}
