//go:build integration

package service

import (
	"bytes"
	"database/sql"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe/runtime/internal/remote"
)

var postgres = backend{"Postgres", 2, startPostgres}

func init() { backends = append(backends, postgres) }

func (c *cluster) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (c *cluster) output(command *exec.Cmd) string {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if c.Helper(); err != nil {
		c.Fatalf("%v: %v\n%s%s", command.Args, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// startPostgres starts a server of the test's own.
func startPostgres(c *cluster) []string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb, err := exec.LookPath(append(found, "initdb")[0])
	c.must(err)
	dir, err := os.MkdirTemp("", "troupe-postgres-")
	c.must(err)
	c.Cleanup(func() { _ = os.RemoveAll(dir) })
	const nobody = 65534
	tool := func(name string, args ...string) *exec.Cmd {
		command := exec.Command(filepath.Join(filepath.Dir(initdb), name), args...)
		if command.Dir = dir; os.Geteuid() == 0 { // Postgres refuses root.
			c.must(os.Chown(dir, nobody, nobody))
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return command
	}
	port := c.freePort()
	address := "postgres://troupe@127.0.0.1:" + port + "/postgres?sslmode=disable"
	c.output(tool("initdb", "--no-sync", "--auth=trust", "--username=troupe", "--encoding=UTF8", "--locale=C", "data"))
	c.startDatabase = func() {
		c.output(tool("pg_ctl", "start", "-D", "data", "-l", "log", "-o", "-k '' -h 127.0.0.1 -p "+port))
	}
	c.stopDatabase = func() { _ = tool("pg_ctl", "stop", "-D", "data", "-m", "immediate").Run() }
	c.Cleanup(c.stopDatabase)
	c.startDatabase()
	c.connect = func() (*sql.DB, error) { return sql.Open("pgx", address) }
	c.dump = func() string {
		command := tool("pg_dump", "--no-owner", address)
		command.Env = []string{"PGOPTIONS=-c bytea_output=escape"}
		return c.output(command)
	}
	c.restore = func(folder string) {
		command := tool("psql", "-X", "-v", "ON_ERROR_STOP=1", address)
		command.Stdin = bytes.NewReader(c.unzipped(folder + "/postgres.sql.zst"))
		c.output(command)
	}
	return []string{"--database", address, "--master-key-file", c.files("key", strings.Repeat("a test's key", 3)) + "/key"}
}

func onPostgres(t *testing.T, flags ...string) *cluster {
	t.Parallel()
	c := newCluster(t, postgres)
	c.start(postgres.workers, flags...)
	return c
}

func TestARunOutlivesARestartOfPostgres(t *testing.T) {
	c := onPostgres(t, "--lease=2m")
	s := c.setScene()
	client := s.troupe(c.dir, "runs", "logs", "-f", s.running)
	c.eventually("the client follows", func() bool { return client.stdout.String() != "" })
	c.stopDatabase()
	s.answers("GET", "/v1/runs", "", 503, "database")
	c.eventually("the server is unhealthy", func() bool {
		status, _ := s.call("GET", "/healthz", nil)
		return status == 503
	})
	c.startDatabase()
	c.marks.release()
	s.settles(remote.Succeeded)
	c.expect(client, 0, "passed running-before", "passed running-after")
}

func TestARunThatEndsWhilePostgresIsAwayIsKept(t *testing.T) {
	c := onPostgres(t)
	s := c.setScene()
	c.stopDatabase()
	c.marks.release()
	time.Sleep(9 * time.Second) // past the lease
	c.startDatabase()
	s.settles(remote.Succeeded)
	c.contains(s.log(s.running), "PLAY RECAP")
}

func TestALongOutageOfPostgresInterrupts(t *testing.T) {
	c := onPostgres(t)
	s := c.setScene()
	c.stopDatabase()
	c.eventually("the run has stopped", func() bool { return !c.marks.holds("running") })
	c.startDatabase()
	c.contains(s.settles(remote.Interrupted).Reason, "lost the database")
}

func TestServersShareTheirRuns(t *testing.T) {
	c := onPostgres(t)
	alice := c.markingTenant("alice", "")
	id := alice.hold("running")
	c.url = c.launch("serve", "--listen=0", "--scratch", c.dir+"/second").logged("listening")["url"].(string)
	c.front.kill()
	c.contains(c.url, "//127.0.0.1:")
	c.expect(alice.troupe(c.dir, "runs", "cancel", id), 0, "cancelled")
	c.contains(alice.log(id), "passed running-before")
}

func TestNoPolicyOpensTheDatabasesPort(t *testing.T) {
	c := onPostgres(t)
	alice := c.addTenant("alice")
	alice.setPolicy("http: [127.0.0.0/8]")
	database, err := url.Parse(c.database[1])
	c.must(err)
	c.expect(alice.submit(play(c.marks.task("mark/open"))), 0)
	c.expect(alice.submit(play(`debug: {msg: "{{ lookup('url', 'http://`+database.Host+`') }}"}`)), 2, "the server forbids connections to "+database.Host)
}

func TestSIGTERMWhilePostgresIsAway(t *testing.T) {
	c := onPostgres(t, "--drain=1s")
	s := c.setScene()
	c.stopDatabase()
	for _, p := range append(c.workers, c.front) {
		p.signal(syscall.SIGTERM)
	}
	for _, p := range append(c.workers, c.front) {
		c.expect(p.program, 0)
	}
	c.startDatabase()
	c.front.restart()
	c.workers[0].restart()
	s.settles(remote.Interrupted)
}
