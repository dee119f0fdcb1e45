//go:build integration

package target

import (
	"os/exec"
	"testing"
)

func TestBashTarget(t *testing.T) {
	runSuite(t, newTarget(t, Settings{Login: Login{Connection: "local", Shell: "/bin/bash"}}))
}

func TestBusyBoxTarget(t *testing.T) {
	applets := t.TempDir()
	if output, err := exec.Command("busybox", "--install", "-s", applets).CombinedOutput(); err != nil {
		t.Fatalf("busybox: %v: %s", err, output)
	}
	t.Setenv("PATH", applets)
	runSuite(t, newTarget(t, Settings{Login: Login{Connection: "local", Shell: applets + "/sh"}}))
}
