package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// Each script hands the words so far back to troupe, and offers files where that has nothing.
var completionScripts = map[string]string{
	"bash": `_troupe() {
  local IFS=$'\n'
  COMPREPLY=($("${COMP_WORDS[0]}" completion --suggest -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _troupe troupe
`,
	"zsh": `#compdef troupe
_troupe() {
  local -a found
  found=(${(f)"$("${words[1]}" completion --suggest -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _troupe ]]; then _troupe; else compdef _troupe troupe; fi
`,
	"fish": `function __troupe_suggest
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] completion --suggest -- $words[2..] "$current" 2>/dev/null
end
complete -c troupe -f -n '__troupe_suggest | string length -q' -a '(__troupe_suggest)'
`,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a script that completes commands and flags", ArgsUsage: "bash|zsh|fish",
		Description: "bash, zsh:  source <(troupe completion bash)\nfish:       troupe completion fish | source",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "suggest", Hidden: true}},
		Action: func(c *cli.Context) error {
			text, known := completionScripts[c.Args().First()]
			if c.Bool("suggest") && c.NArg() > 0 {
				text = suggest(c.Args().Slice())
			} else if !known || c.NArg() != 1 {
				return usageError("name one shell: bash, zsh or fish")
			}
			_, err := io.WriteString(c.App.Writer, text)
			return err
		},
	}
}

// suggest returns the completions of the last word, a line each.
func suggest(words []string) (lines string) {
	before, current := words[:len(words)-1], words[len(words)-1]
	command := &cli.Command{Subcommands: commands(), Flags: []cli.Flag{versionFlag()}}
	for _, word := range before {
		if inner := command.Command(word); inner != nil {
			command = inner
		}
	}
	var candidates []string
	switch {
	case strings.HasPrefix(current, "-"):
		for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
			candidates = append(candidates, "--"+flag.Names()[0])
		}
	case command.Name == "completion":
		for shell := range completionScripts {
			candidates = append(candidates, shell)
		}
	default:
		for _, inner := range command.VisibleCommands() {
			candidates = append(candidates, inner.Name)
		}
	}
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		if strings.HasPrefix(candidate, current) {
			lines += candidate + "\n"
		}
	}
	return lines
}
