// Package remote is the server's HTTP API: its messages, and a client.
package remote

import (
	"encoding/json"
	"time"
)

// Request describes a run. Its fields are the flags of troupe playbook, and paths start at the project's top.
type Request struct {
	Playbooks   []string `json:"playbooks"`
	Inventory   []string `json:"inventory,omitempty"`
	ExtraVars   []string `json:"extra_vars,omitempty"`
	Limit       string   `json:"limit,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	SkipTags    []string `json:"skip_tags,omitempty"`
	StartAtTask string   `json:"start_at_task,omitempty"`
	ModulePath  []string `json:"module_path,omitempty"`
	PluginPath  []string `json:"plugin_path,omitempty"`
	// Config takes the place of ansible.cfg, and Settings are ANSIBLE_* variables.
	Config   string            `json:"config,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`

	Check         bool `json:"check,omitempty"`
	Diff          bool `json:"diff,omitempty"`
	ForceHandlers bool `json:"force_handlers,omitempty"`
	SyntaxCheck   bool `json:"syntax_check,omitempty"`
	ListHosts     bool `json:"list_hosts,omitempty"`
	ListTasks     bool `json:"list_tasks,omitempty"`
	ListTags      bool `json:"list_tags,omitempty"`
	Live          bool `json:"live,omitempty"`
	Profile       bool `json:"profile,omitempty"`
	NoMask        bool `json:"no_mask,omitempty"`
	Color         bool `json:"color,omitempty"`
	Verbosity     int  `json:"verbosity,omitempty"`

	Forks         int    `json:"forks,omitempty"`
	Timeout       int    `json:"timeout,omitempty"`
	User          string `json:"user,omitempty"`
	Connection    string `json:"connection,omitempty"`
	SSHCommonArgs string `json:"ssh_common_args,omitempty"`
	SSHExtraArgs  string `json:"ssh_extra_args,omitempty"`
	Become        bool   `json:"become,omitempty"`
	BecomeMethod  string `json:"become_method,omitempty"`
	BecomeUser    string `json:"become_user,omitempty"`

	// StoredKeys narrows the tenant's SSH keys to those of these names.
	StoredKeys []string `json:"stored_keys,omitempty"`
	// These secrets serve this run alone.
	PrivateKey     string          `json:"private_key,omitempty"`
	Password       string          `json:"password,omitempty"`
	BecomePassword string          `json:"become_password,omitempty"`
	VaultPasswords []VaultPassword `json:"vault_passwords,omitempty"`
}

// VaultPassword is the password of a vault id.
type VaultPassword struct {
	ID       string `json:"id"`
	Password string `json:"password"`
}

// State is where a run stands.
type State string

// A run is queued, then running, and ends in one of the others.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	// Interrupted is a run that the server could not see to its end.
	Interrupted State = "interrupted"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Queued && s != Running }

// Run is what a tenant sees of a run.
type Run struct {
	ID        string   `json:"id"`
	State     State    `json:"state"`
	Playbooks []string `json:"playbooks"`
	Check     bool     `json:"check"`
	// ExitStatus is nil until the run has ended.
	ExitStatus *int `json:"exit_status"`
	// Reason is set where the server, and not the playbook, ended the run.
	Reason   string     `json:"reason,omitempty"`
	Created  time.Time  `json:"created"`
	Started  *time.Time `json:"started"`
	Finished *time.Time `json:"finished"`
	Report   bool       `json:"report"`
}

// Page is some of a tenant's runs, the newest first. Next is the cursor of the following page, if any.
type Page struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitempty"`
}

// The types of the server-sent events of a run.
const (
	// RunnerEvent holds a line of --events.
	RunnerEvent = "message"
	// Stdout and Stderr hold a string: the next piece of what the run printed.
	Stdout = "stdout"
	Stderr = "stderr"
	// End holds the Run, and is the last.
	End = "end"
)

// Entry is one piece of a run's log.
type Entry struct {
	Type string
	Data json.RawMessage
}

// MaxEntry is the size of the largest Entry.Data.
const MaxEntry = 4 << 20

// Refusal is why the server did not do as asked.
type Refusal struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// CodeRate is the code of a refusal that passes with a moment's wait.
const CodeRate = "rate_limited"
