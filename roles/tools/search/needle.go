package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// needle is a literal, found by scanning for the rarest of its bytes.
type needle struct {
	text []byte
	// fold means that text is ASCII and matches in either case.
	fold bool
	// rare is the byte to scan for, and at is its place in text.
	rare byte
	at   int
}

// commonest lists the bytes of source code from the most frequent down. Any other is rarer than these.
const commonest = " \tetnrsaoi0cl,dpuf()x.m/_1:=\"g2hb{}v3SAy468CTRIEw-k5MP[]DNLO9F7BU*V"

func rarity(b byte) int {
	if at := strings.IndexByte(commonest, b); at >= 0 {
		return at
	}
	return len(commonest)
}

// needlesOf returns literals of which every match of node holds one, or none if it finds no useful set.
func needlesOf(node *syntax.Regexp) []needle {
	const most = 8 // beyond this, one pass of the automaton is faster
	switch node.Op {
	case syntax.OpLiteral:
		return literalNeedles(node)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		var best []needle
		for _, part := range node.Sub {
			if needles := needlesOf(part); worth(needles) > worth(best) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, part := range node.Sub {
			needles := needlesOf(part)
			if all = append(all, needles...); len(needles) == 0 || len(all) > most {
				return nil
			}
		}
		return all
	default:
		return nil
	}
}

// worth is the length of the shortest needle, which decides how many lines get past them.
func worth(needles []needle) int {
	if len(needles) == 0 {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

func literalNeedles(node *syntax.Regexp) []needle {
	n := needle{fold: node.Flags&syntax.FoldCase != 0}
	// U+FFFD also matches any invalid byte, and k and s fold to letters outside ASCII.
	for run := range strings.FieldsFuncSeq(string(node.Rune), func(r rune) bool {
		return r == utf8.RuneError || n.fold && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
	}) {
		if len(run) > len(n.text) {
			n.text = []byte(run)
		}
	}
	if len(n.text) == 0 {
		return nil
	}
	if n.fold {
		n.text = bytes.ToLower(n.text)
	}
	for i, b := range n.text {
		if i == 0 || rarity(b) > rarity(n.rare) {
			n.rare, n.at = b, i
		}
	}
	if upper := n; n.fold && 'a' <= n.rare && n.rare <= 'z' {
		upper.rare -= 'a' - 'A'
		return []needle{n, upper}
	}
	return []needle{n}
}

// index returns where the needle first occurs in text at or after from, or len(text).
func (n *needle) index(text []byte, from int) int {
	for last := len(text) - len(n.text); from <= last; from++ {
		skip := bytes.IndexByte(text[from+n.at:last+n.at+1], n.rare)
		if skip < 0 {
			break
		}
		from += skip
		// 0x20 is the bit by which ASCII cases differ; comparing one byte first spares most calls.
		if found := text[from : from+len(n.text)]; found[0]|0x20 == n.text[0]|0x20 && (bytes.Equal(found, n.text) || n.fold && bytes.EqualFold(found, n.text)) {
			return from
		}
	}
	return len(text)
}
