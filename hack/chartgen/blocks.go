package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed blocks.star
var blockFunctions string

const loadBlockFunctions = `#@ load("/templates/blocks.star", "close", "loop_items", "must_be_known", "open_if", "open_range")`

var (
	ifEnd   = regexp.MustCompile(`^ *#@ if/end (.+):$`)
	forEnd  = regexp.MustCompile(`^( *)#@ for/end (\w+) in (.+):$`)
	plainIf = regexp.MustCompile(`^( *#@ +(?:if|elif)) (.+):$`)
)

// markBlocks rewrites a ytt template so that its output keeps the conditions and loops that
// depend on values. The node under each "if/end" and "for/end" gets a node before it and
// one after it, which hold Helm's "if" or "range" and its "end".
func markBlocks(template string) string {
	lines := strings.Split(template, "\n")
	marked := slices.Clone(lines)
	// Going upwards closes an inner block before the block around it.
	for i, line := range slices.Backward(lines) {
		var open, subject string
		if match := ifEnd.FindStringSubmatch(line); match != nil {
			subject = match[1]
			open = fmt.Sprintf("open_if(%s)", subject)
		} else if match := forEnd.FindStringSubmatch(line); match != nil {
			name := match[2]
			subject = match[3]
			open = fmt.Sprintf("open_range(%q, %s)", name, subject)
			marked[i] = fmt.Sprintf("%s#@ for/end %s in loop_items(%[2]q, %s):", match[1], name, subject)
		} else {
			marked[i] = plainIf.ReplaceAllString(line, "$1 must_be_known($2):")
			continue
		}
		first, last := nodeAfter(lines, i)
		marked[i] = actionNode(lines[first], fmt.Sprint("open", i), open) + "\n" + marked[i]
		marked[last] += "\n" + actionNode(lines[first], fmt.Sprint("close", i), "close("+subject+")")
	}
	return loadBlockFunctions + "\n" + strings.Join(marked, "\n")
}

// nodeAfter finds the first and the last line of the YAML node that follows a line.
func nodeAfter(lines []string, line int) (first, last int) {
	first = line + 1
	for first < len(lines)-1 && !isYAML(lines[first]) {
		first++
	}
	last = first
	for i := first + 1; i < len(lines) && !strings.HasPrefix(lines[i], "#@ def "); i++ {
		if isYAML(lines[i]) && !isInside(lines[i], lines[first]) {
			break
		}
		// An indented comment may be the "end" of a block inside the node.
		if isYAML(lines[i]) || indent(lines[i]) > indent(lines[first]) {
			last = i
		}
	}
	return first, last
}

// isInside says whether a line still belongs to the node that began with another.
func isInside(line, start string) bool {
	if isDocument(line) || isDocument(start) {
		return !isDocument(line)
	}
	return indent(line) > indent(start) || indent(line) == indent(start) && isItem(line) && !isItem(start)
}

// actionNode writes the actions that a call returns, as nodes of the same kind as their neighbour.
func actionNode(neighbour, key, call string) string {
	start := key + ":"
	if isDocument(neighbour) {
		start = "---"
	} else if isItem(neighbour) {
		start = "-"
	}
	return fmt.Sprintf("%s#@ for/end action in %s:\n%[1]s%[3]s #@ action", neighbour[:indent(neighbour)], call, start)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isDocument(line string) bool { return strings.HasPrefix(line, "---") }

func isItem(line string) bool {
	text := line[indent(line):]
	return text == "-" || strings.HasPrefix(text, "- ")
}

func isYAML(line string) bool {
	text := line[indent(line):]
	return text != "" && text[0] != '#'
}
