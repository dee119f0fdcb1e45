package service

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe/troupe/runtime/internal/remote"
)

// A scene is a tenant with a run in each state, which a fault is about to meet.
type scene struct {
	*tenant
	finished, running, queued string
	record                    string
}

func (c *cluster) setScene() *scene {
	s := &scene{tenant: c.markingTenant("alice", "limits: {concurrent_runs: 1}")}
	s.finished = s.ends(s.queue(c.marks.task("mark/finished")), remote.Succeeded).ID
	s.record = s.wholeRecord()
	s.running, s.queued = s.hold("running"), s.queue(c.marks.task("mark/queued"))
	return s
}

func (s *scene) wholeRecord() string {
	return s.answers("GET", "/v1/runs/"+s.finished+"/events", "", 200, "PLAY RECAP") + s.answers("GET", "/v1/runs/"+s.finished+"/report", "", 200)
}

// settles checks what every fault must leave, and how the running run ended.
func (s *scene) settles(state remote.State) remote.Run {
	s.Helper()
	run := s.ends(s.running, state)
	s.ends(s.queued, remote.Succeeded)
	s.equal("the finished run is whole", s.wholeRecord() == s.record, true)
	s.contains(s.log(s.running), "passed running-before")
	after := 1
	if state != remote.Succeeded {
		after = 0
		s.equal("status", *run.ExitStatus, 99)
		s.equal("it still runs", s.marks.holds("running"), false)
	}
	var counts []int
	for _, name := range []string{"finished", "running-before", "running", "running-after", "queued"} {
		counts = append(counts, s.marks.count(name))
	}
	s.equal("how often each step ran", counts, []int{1, 1, 1, after, 1})
	return run
}

func TestKillingAWorker(t *testing.T) {
	onEach(t, func(c *cluster) {
		s := c.setScene()
		client := s.troupe(c.dir, "runs", "logs", "-f", s.running)
		c.eventually("the client follows", func() bool { return client.stdout.String() != "" })
		victim := c.workerOf(s.running)
		if victim.kill(); victim == c.front {
			victim.restart()
		}
		s.settles(remote.Interrupted)
		c.expect(client, 0, "passed running-before", "interrupted: its worker stopped")
		if victim != c.front {
			victim.restart()
		}
		c.eventually("the run's files are gone", func() bool {
			left, _ := filepath.Glob(c.dir + "/scratch*/process-*/*")
			return len(left) == 0
		})
	})
}

func TestKillingAServerThatExecutesNothing(t *testing.T) {
	onEachUnstarted(t, func(c *cluster, _ backend) {
		c.start(2)
		s := c.setScene()
		client := c.markingTenant("bob", "").submit(play("debug: {msg: first}", c.marks.task("hold/client"), "debug: {msg: last}"))
		c.eventually("the client follows", func() bool { return strings.Contains(client.stdout.String(), "first") })
		c.front.kill()
		c.marks.release()
		c.eventually("the queue goes on without it", func() bool { return c.marks.count("queued") == 1 })
		c.front.restart()
		s.settles(remote.Succeeded)
		output := c.expect(client, 0, "trying again", "PLAY RECAP")
		c.equal("each line once", []int{strings.Count(output, `"first"`), strings.Count(output, `"last"`)}, []int{1, 1})
	})
}

func TestAFrozenWorkersRunStopsByItself(t *testing.T) {
	onEach(t, func(c *cluster) {
		s := c.setScene()
		victim := c.workerOf(s.running)
		victim.signal(syscall.SIGSTOP)
		c.eventually("the run has stopped", func() bool { return !c.marks.holds("running") })
		if victim != c.front {
			s.ends(s.running, remote.Interrupted)
		}
		victim.signal(syscall.SIGCONT)
		s.settles(remote.Interrupted)
	})
}

func TestAJobThatComesAgainRunsNothing(t *testing.T) {
	onEach(t, func(c *cluster) {
		s := c.setScene()
		c.eventually("River has completed a job", func() bool { return c.count("river_job WHERE state = 'completed'") == 1 })
		c.sql("UPDATE river_job SET state = 'available', finalized_at = NULL")
		c.eventually("both jobs were delivered again", func() bool { return c.count("river_job WHERE state = 'completed' AND attempt = 2") == 2 })
		c.marks.release()
		s.settles(remote.Succeeded)
	})
}

func TestAJobThatADeadWorkerTookIsMadeAgain(t *testing.T) {
	onEachUnstarted(t, func(c *cluster, _ backend) {
		c.start(0, "--slots=0")
		alice := c.markingTenant("alice", "")
		id := alice.queue(c.marks.task("mark/dropped"))
		c.sql("UPDATE river_job SET state = 'running', attempt = 1, attempted_at = created_at")
		c.launch("worker", "--scratch", c.dir+"/late")
		alice.ends(id, remote.Succeeded)
		c.equal("executions", c.marks.count("dropped"), 1)
	})
}

func TestSIGTERMDrains(t *testing.T) {
	onEach(t, func(c *cluster) {
		s := c.setScene()
		client := s.troupe(c.dir, "runs", "logs", "-f", s.running)
		c.eventually("the client follows", func() bool { return client.stdout.String() != "" })
		leaving := c.workerOf(s.running)
		leaving.signal(syscall.SIGTERM)
		if leaving.logged("draining"); leaving == c.front {
			s.answers("GET", "/healthz", "", 503, "draining")
			s.answers("POST", "/v1/runs", "", 503, "shutting down")
		}
		c.marks.release()
		c.expect(leaving.program, 0)
		c.expect(client, 0, "passed running-after")
		c.equal("it started another", strings.Contains(leaving.stderr.String(), `"run":"`+s.queued+`","tenant":"alice","waited"`), false)
		leaving.restart()
		s.settles(remote.Succeeded)
	})
}

func TestADrainThatTakesTooLongInterrupts(t *testing.T) {
	onEach(t, func(c *cluster) {
		s := c.setScene()
		leaving := c.workerOf(s.running)
		leaving.signal(syscall.SIGTERM)
		c.expect(leaving.program, 0)
		leaving.restart()
		run := s.settles(remote.Interrupted)
		c.equal("reason and report", []any{run.Reason, run.Report}, []any{"its worker was shut down", true})
	}, "--drain=100ms")
}
