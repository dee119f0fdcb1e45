//go:build integration

package target

import "testing"

func TestHTTPThroughCurl(t *testing.T) {
	target := newTarget(t, Settings{Login: Login{Connection: "local"}})
	runHTTPSuite(t, target, target.curl)
}

func TestHTTPThroughWget(t *testing.T) {
	target := newTarget(t, Settings{Login: Login{Connection: "local"}})
	runHTTPSuite(t, target, target.wget)
}
