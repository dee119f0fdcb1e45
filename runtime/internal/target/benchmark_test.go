package target

import (
	"bytes"
	"testing"
)

func BenchmarkLocal(b *testing.B) {
	benchmarkRequests(b, newTarget(b, Settings{Login: Login{Connection: "local"}}))
}

func benchmarkRequests(b *testing.B, target *Target) {
	ctx := b.Context()
	made, err := target.Run(ctx, Script{Text: "mktemp"})
	if err != nil {
		b.Fatal(err)
	}
	path := string(bytes.TrimSpace(made.Stdout))
	defer func() { _, _ = target.Run(ctx, Script{Text: `rm "$1"`, Args: []string{path}}) }()
	write := func(content []byte) func() error {
		return func() error {
			return target.DoOne(ctx, &Write{Path: path, Content: bytes.NewReader(content), Size: int64(len(content)), Mode: "644"})
		}
	}
	for _, request := range []struct {
		name string
		make func() error
	}{
		{"script", func() error { return target.DoOne(ctx, &Shell{Script: Script{Text: ":"}}) }},
		{"command", func() error { _, err := target.Exec(ctx, Command{Argv: []string{"true"}}); return err }},
		{"checksum", func() error { return target.DoOne(ctx, &Stat{Paths: []string{path}, Checksum: "sha1"}) }},
		{"write-100B", write(bytes.Repeat([]byte("x"), 100))},
		{"write-64MB", write(noise(64 << 20))},
	} {
		b.Run(request.name, func(b *testing.B) {
			for b.Loop() {
				if err := request.make(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
