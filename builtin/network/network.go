// Package network holds the actions that talk to servers from the target, or wait for them.
package network

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins make up the network bundle.
var Plugins = []troupe.Plugin{uri, getURL, waitFor, waitForConnection, git}
