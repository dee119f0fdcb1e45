package target

import "testing"

func TestChosenPromptsReplaceTheKnownOnes(t *testing.T) {
	b := Become{Prompts: "Secret word\nPIN\n"}
	for prompt, want := range map[string]bool{"notice\nsecret word: ": true, "PIN:": true, "Password: ": false, "": false} {
		if got := b.endsInPasswordPrompt([]byte(prompt)); got != want {
			t.Errorf("%q: got %v, want %v", prompt, got, want)
		}
	}
}
