//go:build !wasip1

package troupe

import "os"

// Only a WebAssembly build serves requests.
var _ = serve

// Main is the body of a module's main function. Run natively, it prints the manifest.
func Main() {
	text, err := manifest()
	if err == nil {
		_, err = os.Stdout.Write(append(text, '\n'))
	}
	if err != nil {
		println("error:", err.Error())
		os.Exit(1)
	}
}
