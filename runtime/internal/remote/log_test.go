package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

var blocks = []string{
	"id: 1\ndata: {\"event\":\"a\"}\n\n", ":\n\nevent: stdout\nid: 2\ndata: \"b: c\"\n\n", "event: later\nid: 3\ndata: 1\n\n",
	"event: end\ndata: {\"state\":\"failed\"}\n\n",
}

const heardInAll = `message{"event":"a"} stdout"b: c" later1 `

func TestALogThatIsCutAnywhereIsHeardOnce(t *testing.T) {
	for cut := range len(strings.Join(blocks, "")) {
		var heard string
		log, run := &Log{Hear: func(e Entry) { heard += e.Type + string(e.Data) + " " }}, Run{}
		if err := log.scan(strings.NewReader(strings.Join(blocks, "")[:cut]), &run, func() {}); err == nil {
			t.Fatalf("%d bytes passed for the whole", cut)
		}
		after, _ := strconv.Atoi(log.lastID)
		if err := log.scan(strings.NewReader(strings.Join(blocks[after:], "")), &run, func() {}); err != nil || heard != heardInAll || run.State != Failed {
			t.Errorf("cut at %d: %q, %v, %v", cut, heard, run.State, err)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(strings.Join(blocks, ""))
	f.Fuzz(func(t *testing.T, stream string) {
		log := &Log{Hear: func(e Entry) {
			if e.Type == "" || e.Type == End || !strings.Contains(stream, string(e.Data)) {
				t.Errorf("heard %q", e)
			}
		}}
		_ = log.scan(strings.NewReader(stream), &Run{}, func() {})
	})
}

func TestASubmissionWhoseAnswerIsLostKeepsItsKey(t *testing.T) {
	keys := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch keys <- r.Header.Get("Idempotency-Key"); len(keys) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = fmt.Fprint(w, `{"id": "the run"}`)
		}
	}))
	defer server.Close()
	client, _ := NewClient(server.URL, "token")
	if run, err := client.Submit(t.Context(), Request{}, nil); err != nil || run.ID != "the run" {
		t.Fatal(run, err)
	}
	if first := <-keys; first == "" || <-keys != first || <-keys != first {
		t.Error("the key changed")
	}
}
