// Embedder calls the plugin of the module in its second argument, with the cache in its first,
// and says whether it had to compile.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/troupe/troupe/plugins"
)

func main() {
	host, err := plugins.New(plugins.Options{CacheDir: os.Args[1], Compiling: func(string) { fmt.Print("compiled") }})
	if err != nil {
		log.Fatal(err)
	}
	if err := host.LoadFile(os.Args[2]); err != nil {
		log.Fatal(err)
	}
	answer := func(context.Context, string, []byte) ([]byte, error) { return nil, nil }
	if _, err := host.List()[0].Call(context.Background(), nil, answer); err != nil {
		log.Fatal(err)
	}
}
