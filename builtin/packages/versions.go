package packages

import (
	"cmp"
	"path"
	"strings"
)

const digits = "0123456789"

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// leading splits text after the bytes at its start that belong.
func leading(text string, belongs func(byte) bool) (run, rest string) {
	n := 0
	for n < len(text) && belongs(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// compareNumbers takes digits of any length. None count as zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// splitVersion reads [EPOCH:]VERSION[-RELEASE], which is how both dpkg and rpm write one.
func splitVersion(text string) (epoch, version, release string) {
	if before, after, ok := strings.Cut(text, ":"); ok {
		epoch, text = before, after
	}
	if i := strings.LastIndexByte(text, '-'); i >= 0 {
		return epoch, text[:i], text[i+1:]
	}
	return epoch, text, ""
}

// compareDebian orders versions as deb-version(7) defines.
func compareDebian(a, b string) int {
	epochA, versionA, releaseA := splitVersion(a)
	epochB, versionB, releaseB := splitVersion(b)
	return cmp.Or(compareNumbers(epochA, epochB), compareDebianPart(versionA, versionB), compareDebianPart(releaseA, releaseB))
}

func compareDebianPart(a, b string) (order int) {
	weight := func(text string) int {
		switch {
		case text == "" || isDigit(text[0]):
			return 0
		case text[0] == '~':
			return -1
		case isLetter(text[0]):
			return int(text[0])
		}
		return int(text[0]) + 256
	}
	for order == 0 && a+b != "" {
		if weight(a) != 0 || weight(b) != 0 {
			order, a, b = cmp.Compare(weight(a), weight(b)), a[min(1, len(a)):], b[min(1, len(b)):]
			continue
		}
		var numberA, numberB string
		numberA, a = leading(a, isDigit)
		numberB, b = leading(b, isDigit)
		order = compareNumbers(numberA, numberB)
	}
	return order
}

// compareRPM orders versions as rpm-version(7) defines. A release counts only if both have one.
func compareRPM(a, b string) int {
	epochA, versionA, releaseA := splitVersion(a)
	epochB, versionB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), compareRPMPart(versionA, versionB), compareRPMPart(releaseA, releaseB))
}

func compareRPMPart(a, b string) int {
	// The kinds of segment, in their order.
	const tilde, end, caret, word, number = 0, 1, 2, 3, 4
	next := func(text string) (kind int, segment, rest string) {
		_, text = leading(text, func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
		switch {
		case text == "":
			return end, "", ""
		case text[0] == '~':
			return tilde, "", text[1:]
		case text[0] == '^':
			return caret, "", text[1:]
		case isDigit(text[0]):
			segment, rest = leading(text, isDigit)
			return number, segment, rest
		}
		segment, rest = leading(text, isLetter)
		return word, segment, rest
	}
	for {
		kindA, segmentA, restA := next(a)
		kindB, segmentB, restB := next(b)
		order := strings.Compare(segmentA, segmentB)
		if kindA == number {
			order = compareNumbers(segmentA, segmentB)
		}
		if order = cmp.Or(cmp.Compare(kindA, kindB), order); order != 0 || kindA == end {
			return order
		}
		a, b = restA, restB
	}
}

// relationHolds reports whether an order meets an operator such as >= or <<. An empty one always holds.
func relationHolds(operator string, order int) bool {
	return operator == "" || strings.Contains(operator, []string{"<", "=", ">"}[order+1])
}

// cutRelation reads NAME, or NAME OPERATOR VERSION with or without spaces.
func cutRelation(text string) (name, operator, version string) {
	isOperator := func(c byte) bool { return c == '<' || c == '=' || c == '>' }
	name, text = leading(text, func(c byte) bool { return !isOperator(c) })
	operator, version = leading(text, isOperator)
	return strings.TrimSpace(name), operator, strings.TrimSpace(version)
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// matches is a shell's pattern match. A pattern that is malformed matches nothing.
func matches(pattern, text string) bool {
	if !isPattern(pattern) {
		return pattern == text
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), text)
	return matched
}
