package service

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/runtime/internal/remote"
)

func TestTheServersFilesAndProgramsAreOutOfReach(t *testing.T) {
	onEach(t, func(c *cluster) {
		const content = "of-the-operator"
		dir := c.files("secret.yml", "word: "+content, "hosts.ini", content, "broken.yml", "{"+content, "ansible.cfg", content)
		alice, secret, made := c.addTenant("alice"), dir+"/secret.yml", dir+"/made"
		refused := func(output string) {
			c.Helper()
			if c.contains(output, "policy forbids"); strings.Contains(output, content) {
				c.Errorf("a secret of the server is in:\n%s", output)
			}
		}
		for _, task := range []string{
			"command: touch " + made, "copy: {content: x, dest: " + made + "}", "slurp: {src: " + secret + "}", "include_vars: " + secret,
			`debug: {msg: "{{ lookup('file', '` + secret + `') }}"}`, `debug: {msg: "{{ lookup('pipe', 'touch ` + made + `') }}"}`,
			`debug: {msg: "{{ lookup('env', 'OPERATOR_SECRET') }}"}`, `debug: {msg: "{{ lookup('file', '../home/.ssh/known_hosts') }}"}`,
			`debug: {msg: "{{ lookup('password', '` + made + `') }}"}`, "setup: {}", "include_tasks: " + secret,
		} {
			refused(c.expect(alice.submit(play(task)), 2))
		}
		// What is the operator's word on a command line is only the tenant's here.
		for _, field := range []string{
			`"extra_vars": ["@` + secret + `"]`, `"inventory": ["` + dir + `/hosts.ini"]`, `"inventory": ["a,"], "limit": "@` + secret + `"`,
			`"settings": {"ANSIBLE_INVENTORY": "` + dir + `/hosts.ini"}`,
		} {
			_, text := alice.post(`{"playbooks": ["site.yml"], `+field+`}`, archiveOf(play("debug: {var: vars}")), "")
			refused(alice.answers("GET", "/v1/runs/"+alice.decode(text).ID+"/events", "", 200))
		}
		project := c.files("site.yml", play("debug: {}"), "script", "#!/bin/sh\ntouch "+made,
			"ansible.cfg", "[defaults]\nlog_path = "+made+"\nfact_caching = jsonfile\nfact_caching_connection = "+made)
		c.must(os.Chmod(project+"/script", 0o755))
		c.expect(alice.troupe(project, "submit", "site.yml", "-i", "script"), 0, "log_path is ignored", "fact_caching is ignored", "forbids running")
		project = c.files("site.yml", play("debug: {}"), "ansible.cfg", "[defaults]\nplugin_filters_cfg = "+dir+"/broken.yml")
		refused(c.expect(alice.troupe(project, "submit", "site.yml"), 1))
		_, err := os.Stat(made)
		c.equal("nothing was made", os.IsNotExist(err), true)
	})
}

func TestLoopbackIsClosedUntilTheOperatorOpensIt(t *testing.T) {
	onEach(t, func(c *cluster) {
		alice, other := c.addTenant("alice"), newMarks(c)
		address, _ := url.Parse(c.marks.URL)
		ping := func(host string, flags ...string) *program {
			return alice.submit("- {hosts: all, gather_facts: false, tasks: [ping: {}]}",
				append(flags, "-i", "web,", "-e", "ansible_host="+host+" ansible_port="+address.Port())...)
		}
		byName := strings.Replace(c.marks.task("mark/closed"), "127.0.0.1", "localhost", 1)
		for _, policy := range []string{"", "http: ['*']\nssh: {inventory: true, operator_keys: true}"} {
			alice.setPolicy(policy)
			c.expect(alice.submit(play(c.marks.task("mark/closed"))), 2, "policy forbids")
			c.expect(alice.submit(play(byName)), 2, "policy forbids")
			for _, host := range []string{"127.0.0.1", "localhost"} {
				_, output := ping(host).end()
				c.contains(output, "policy forbids SSH to ")
			}
		}
		for _, option := range []string{"ProxyCommand=true", "ForwardAgent=yes", "IdentityAgent=" + c.dir + "/agent"} {
			name, _, _ := strings.Cut(option, "=")
			c.expect(ping("127.0.0.1", "--ssh-common-args", "-o "+option), 4, "policy forbids the SSH option "+name)
		}
		c.expect(ping("127.0.0.1", "--ssh-common-args", "-J localhost:"+address.Port()), 4, "policy forbids SSH to ")
		alice.setPolicy(fmt.Sprintf("http: [%q]", address.Host))
		c.expect(alice.submit(play(c.marks.task("mark/open"))), 0, "passed open")
		c.expect(alice.submit(play(c.marks.task("redirect/x?to="+other.URL+"/mark/closed"))), 2, "policy forbids")
		c.equal("requests that got through", c.marks.count("closed")+other.count("closed"), 0)
	})
}

func TestLimitsOfARun(t *testing.T) {
	onEach(t, func(c *cluster) {
		alice := c.addTenant("alice")
		const chatter = `{debug: {msg: "{{ 'x' * 10000 }}"}, loop: "{{ range(1000) | list }}"}`
		for policy, task := range map[string]string{
			"time: 1s": "pause: {minutes: 5}", "output: 1MiB": chatter, "storage: 3MiB": chatter,
			"memory: 300MiB": `{set_fact: {"v{{ item }}": "{{ 'x' * 10000000 }}{{ item }}"}, loop: "{{ range(1000) | list }}", no_log: true}`,
		} {
			alice.setPolicy("limits: {" + policy + "}")
			c.expect(alice.submit(play(task)), 1, "stopped at its policy's "+strings.Replace(policy, ":", " limit of", 1))
		}
		alice.setPolicy("limits: {storage: 1MiB}")
		c.expect(alice.submit(play("debug: {}")), 1, "1MiB of storage")
		for line := range strings.Lines(c.expect(alice.troupe(c.dir, "runs", "list"), 0)) {
			if id, _, _ := strings.Cut(line, " "); id != "ID" {
				alice.answers("DELETE", "/v1/runs/"+id, "", 204)
			}
		}
		c.expect(c.admin("tenant", "list"), 0, " 0.0MiB")
		c.expect(alice.submit(play("debug: {}")), 0)

		alice.setPolicy("")
		large := alice.queue(`set_fact: {large: "{{ 'x' * 5000000 }}"}`)
		c.contains(alice.answers("GET", "/v1/runs/"+large+"/events", "", 200), `"truncated":true`, `"state":"succeeded"`)
	})
}

func TestAFloodOfSpinningPluginsStarvesNobody(t *testing.T) {
	onEach(t, func(c *cluster) {
		flooder := c.markingTenant("flooder", "limits: {concurrent_runs: 2, queued_runs: 6}")
		dir := c.files("plugins/spin.wasm", c.read("../../testdata/modules/misbehaving/spin-loop.wasm"),
			"site.yml", play(c.marks.task("mark/spinning"), `{misbehaving.spin_loop.run: {}, loop: "{{ range(1000) | list }}"}`))
		for i := range 2 + 6 {
			c.expect(flooder.troupe(dir, "submit", "site.yml", "--detach"), 0)
			c.eventually("the flooder's slots are taken", func() bool { return c.marks.count("spinning") >= min(i+1, 2) })
		}
		c.expect(flooder.troupe(dir, "submit", "site.yml"), 1, "limit of 6 queued runs")
		c.expect(c.addTenant("alice").submit(play("debug: {}")), 0, "Hello world!")
		listed := flooder.answers("GET", "/v1/runs", "", 200)
		c.equal("the flooder's runs", []int{strings.Count(listed, `"running"`), strings.Count(listed, `"queued"`)}, []int{2, 6})

		c.expect(c.admin("tenant", "remove", "flooder"), 0)
		flooder.answers("GET", "/v1/runs", "", 401)
		c.eventually("its runs have stopped", func() bool {
			left, _ := filepath.Glob(c.dir + "/scratch*/process-*/*")
			return len(left) == 0
		})
		c.equal("runs that started", c.marks.count("spinning"), 2)
		cached, _ := filepath.Glob(c.workers[0].logged("the built-ins are compiled")["cache"].(string) + "/compiled/*")
		for _, entry := range cached {
			c.contains(entry, "-builtin")
		}
	}, "--slots=3")
}

func TestATenantsRunsStartInOrder(t *testing.T) {
	onEach(t, func(c *cluster) {
		alice := c.markingTenant("alice", "limits: {concurrent_runs: 1}")
		alice.hold("first")
		var last string
		for _, name := range []string{"a", "b", "c", "d"} {
			last = alice.queue(c.marks.task("mark/" + name))
		}
		c.marks.release()
		alice.ends(last, remote.Succeeded)
		c.marks.mu.Lock()
		defer c.marks.mu.Unlock()
		c.equal("the order", c.marks.order, "[first-before first first-after a b c d]")
	})
}
