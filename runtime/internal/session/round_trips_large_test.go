//go:build integration

package session

import "testing"

func TestRoundTripsOfAThousandFiles(t *testing.T) { countRoundTrips(t, 1000) }
