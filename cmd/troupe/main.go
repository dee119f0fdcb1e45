// Command troupe runs Ansible playbooks.
package main

import (
	"os"

	"github.com/troupe/troupe/runtime/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
