// Package control holds the actions that act on the run itself and need no target.
package control

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins are the package's actions.
var Plugins = []troupe.Plugin{debug, assert, fail, setFact, includeVars, addHost, groupBy, setStats, pause, validateArgumentSpec}

// abort fails the task with a message that starts with "Task failed".
func abort(message string) error { return &troupe.Error{Code: troupe.CodeTaskFailed, Message: message} }
