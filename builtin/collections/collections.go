// Package collections holds plugins of community.general and ansible.posix that Ansible runs on the controller.
package collections

import (
	"github.com/troupe/troupe/builtin/internal/signature"
	troupe "github.com/troupe/troupe/sdk/go"
)

// Plugins are the package's plugins.
var Plugins = append(signature.Positional([]troupe.Plugin{jsonQuery, dictKV, versionSort}), flattened, synchronize)
