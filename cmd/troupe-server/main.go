// Command troupe-server runs many tenants' playbooks.
package main

import (
	"os"

	"github.com/troupe/troupe/runtime/service"
)

func main() { os.Exit(service.Main(os.Args)) }
