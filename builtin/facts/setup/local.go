package setup

import (
	"path"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// programsScript runs the programs that give facts: facter, ohai, or the paths of local ones.
const programsScript = `key() { printf '\0\036%s\0' "$1"; }
for program do
	key "output $program"
	{ errors=$({
		case $program in
		facter) if command -v puppet >/dev/null; then facter --puppet --json || facter --json; else facter --json; fi ;;
		*) "$program" ;;
		esac
	} 2>&1 >&3 3>&-); status=$?; } 3>&1
	[ $status = 0 ] || { key "failure $program"; printf 'rc: %s, err: %s\n' $status "$errors"; }
done`

// runPrograms makes the one further round trip for what the survey found to run. These are not ours,
// so they get a command, which can be killed, and the user's own locale.
func (s *survey) runPrograms() error {
	programs := s.below("program ")
	if len(programs) == 0 {
		return nil
	}
	originals := s.userValues()
	output, err := s.r.Target().Exec(troupe.Command{
		Argv: slices.Concat([]string{"/bin/sh", "-c", programsScript, "sh"}, programs),
		Env:  []string{"LC_ALL=" + originals["LC_ALL"], "LANGUAGE=" + originals["LANGUAGE"]},
	})
	s.add(output.Stdout)
	return err
}

var local = &collector{
	name: "local", minimal: true,
	script: `[ -z "$fact_path" ] || for f in "$fact_path"/*.fact; do
	[ -e "$f" ] || [ -L "$f" ] || continue
	key "local $f"
	if [ ! -e "$f" ]; then key "dangling $f"; elif [ -x "$f" ]; then key "program $f"; else key "output $f"; cat <"$f"; fi
done`,
	read: readLocal,
}

func readLocal(s *survey, facts *troupe.Map) {
	all := troupe.MapOf()
	for _, file := range s.below("local ") {
		text, problem := s.text("output "+file), ""
		fact, err := troupe.ParseJSON(text)
		if s.has("dangling " + file) {
			problem = "Could not stat fact (" + file + "): [Errno 2] No such file or directory: " + troupe.Repr(file)
		} else if s.has("failure " + file) {
			problem = "Failure executing fact script (" + file + "), " + s.evidence["failure "+file]
		} else if err != nil {
			sections, ok := parseINI(text)
			if fact = sections; !ok {
				problem = "error loading facts as JSON or ini - please check content: " + file
			} else if !interpolateAll(sections) {
				problem = "error loading facts as ini - please check content: " + file + " (a '%' must be doubled, or start a known %(key)s)"
			}
		}
		if problem != "" {
			s.r.Warn(problem)
			fact = problem
		}
		all.Set(strings.TrimSuffix(path.Base(file), ".fact"), fact)
	}
	facts.Set("local", all)
}

// parseINI reads sections of keys, which become lower case. An indented line continues a value, and
// the keys of the section DEFAULT belong to all the others.
func parseINI(text string) (sections *troupe.Map, ok bool) {
	sections = troupe.MapOf()
	var section *troupe.Map
	key, keyIndent := "", 0
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimSpace(line)
		indent, separator := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(content, "=:")
		switch {
		case content == "" || content[0] == '#' || content[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.String(key)+"\n"+content)
		case content[0] == '[' && strings.LastIndex(content, "]") > 1:
			name := content[1:strings.LastIndex(content, "]")]
			if sections.Has(name) {
				return nil, false
			}
			section, key = troupe.MapOf(), ""
			sections.Set(name, section)
		case section == nil || separator < 1:
			return nil, false
		default:
			if key, keyIndent = strings.ToLower(strings.TrimSpace(content[:separator])), indent; section.Has(key) {
				return nil, false
			}
			section.Set(key, strings.TrimSpace(content[separator+1:]))
		}
	}
	defaults := sections.Map("DEFAULT")
	sections.Delete("DEFAULT")
	for _, name := range sections.Keys() {
		section = sections.Map(name)
		for key, value := range defaults.All() {
			if !section.Has(key) {
				section.Set(key, value)
			}
		}
	}
	return sections, true
}

// interpolateAll replaces each %(key)s with that key's value, and %% with a percent sign. It reports
// whether that accounts for every percent sign.
func interpolateAll(sections *troupe.Map) bool {
	for _, name := range sections.Keys() {
		section := sections.Map(name)
		for _, key := range section.Keys() {
			value := section.String(key)
			if !strings.Contains(value, "%") {
				continue
			}
			fill, drop := []string{"%%", "%"}, []string{"%%", ""}
			for other, text := range section.All() {
				reference := "%(" + troupe.Str(other) + ")s"
				fill, drop = append(fill, reference, troupe.Str(text)), append(drop, reference, "")
			}
			if strings.Contains(strings.NewReplacer(drop...).Replace(value), "%") {
				return false
			}
			section.Set(key, strings.NewReplacer(fill...).Replace(value))
		}
	}
	return true
}

var facter, ohai = foreign("facter"), foreign("ohai")

// foreign collects the facts of another tool, each under the tool's name as a prefix.
func foreign(tool string) *collector {
	return &collector{name: tool, script: "! has " + tool + " || key 'program " + tool + "'", read: func(s *survey, _ *troupe.Map) {
		parsed, _ := troupe.ParseJSON(s.text("output " + tool))
		found, _ := parsed.(*troupe.Map)
		for name, fact := range found.All() {
			s.unprefixed.Set(tool+"_"+strings.ReplaceAll(troupe.Str(name), "-", "_"), fact)
		}
	}}
}
