// Package packages holds the actions that manage a target's packages, their sources and their keys.
package packages

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins make up the packages bundle.
var Plugins = []troupe.Plugin{
	anyPackage, apt, aptRepository, deb822Repository, aptKey, debconf, dpkgSelections, dnf, yumRepository, rpmKey, pip,
}
