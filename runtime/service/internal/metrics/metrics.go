// Package metrics is what a process tells Prometheus. No metric names a tenant, since no token guards them.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Set is the metrics of one process.
type Set struct {
	http.Handler

	Requests, Ended *prometheus.CounterVec
	Open            *prometheus.GaugeVec
	Waited, Took    prometheus.Histogram
}

// New returns a set with Go's and the process's own metrics in it too.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	seconds := func(name, help string) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.01, 4, 11)})
	}
	return &Set{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		Requests: add.NewCounterVec(prometheus.CounterOpts{Name: "troupe_http_requests_total", Help: "Requests that this process answered."},
			[]string{"route", "status"}),
		Ended:  add.NewCounterVec(prometheus.CounterOpts{Name: "troupe_runs_ended_total", Help: "Runs whose end this process recorded."}, []string{"state"}),
		Open:   add.NewGaugeVec(prometheus.GaugeOpts{Name: "troupe_runs", Help: "Runs of all processes that are queued or running."}, []string{"state"}),
		Waited: seconds("troupe_run_wait_seconds", "Time from a run's submission to its start."),
		Took:   seconds("troupe_run_seconds", "Time from a run's start to its end."),
	}
}
