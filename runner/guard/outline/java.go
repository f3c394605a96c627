package outline

import "strings"

func defineJava(p phrase) []definition {
	annotations, bare := "", p
	for bare.at(0) == "@" && len(bare) > 2 {
		end := 2
		for bare.at(end) == "." && end+2 < len(bare) {
			end += 2
		}
		if annotations += " " + bare.at(end-1); bare.at(end) == "(" {
			end++
		}
		bare = bare[end:]
	}
	class, name := bare.index("class interface enum record"), bare.index("( =")-1
	switch {
	case p.at(0) == "import":
		return one(Import, p.at(-1), p)
	case class >= 0 && bare.at(class-1) != "." && p[len(p)-1].block:
		return java.group(bare.at(class+1), p)
	case name < 0 || bare.at(name) == "main" || strings.Contains(annotations, " Before") || strings.Contains(annotations, " After"):
		return one(Statement, "", p)
	case strings.Contains(annotations, "Test") || strings.HasPrefix(bare.at(name), "test") && bare.at(name-1) == "void":
		return one(Test, bare.at(name), p)
	case bare.at(name+1) == "(": // the parameters tell overloads apart
		return one(Helper, bare[name:name+2].String(), p)
	}
	return one(Helper, bare.at(name), p)
}
