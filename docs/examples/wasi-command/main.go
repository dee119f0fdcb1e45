// Command wasi-command is a plugin with no SDK and no imports of troupe's: a plain program that speaks
// the ABI on stdin and stdout. It is a lookup that parses each term as YAML, by a host call.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
)

var stdin = bufio.NewReader(os.Stdin)

func main() {
	var request struct{ Terms []any }
	receive(&request)
	values := []json.RawMessage{}
	for _, term := range request.Terms {
		var response struct{ OK, Error json.RawMessage }
		send("call yaml.parse", map[string]any{"text": term})
		if receive(&response); response.Error != nil {
			send("reply", map[string]any{"error": response.Error})
			return
		}
		values = append(values, response.OK)
	}
	send("reply", map[string]any{"ok": values})
}

// receive reads a frame: the line KIND LENGTH, then that many bytes.
func receive(message any) {
	var kind string
	var length int
	_, err := fmt.Fscanln(stdin, &kind, &length)
	must(err)
	text := make([]byte, length)
	_, err = io.ReadFull(stdin, text)
	must(err)
	must(json.Unmarshal(text, message))
}

func send(kind string, message any) {
	text, err := json.Marshal(message)
	must(err)
	fmt.Printf("%s %d\n%s", kind, len(text), text)
}

// must fails the task, which then shows stderr.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
