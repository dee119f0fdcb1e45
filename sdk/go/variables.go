package troupe

// Variable returns the rendered value of a variable. One that does not exist gives CodeNotFound, and
// one whose definition is undefined CodeUndefined. It needs VariablesGet.
func (r *Request) Variable(name string) (any, error) {
	return r.Call("variables.get", MapOf("name", name))
}

// VariableNames returns the names of the variables that the plugin may read. It needs VariablesGet.
func (r *Request) VariableNames() ([]string, error) {
	names, err := callAs[[]any](r, "variables.names", nil)
	return texts(names), err
}

// Setting returns a setting of the run by Ansible's name for it, such as DEFAULT_FORKS. An unknown
// one gives CodeNotFound. It needs VariablesGet.
func (r *Request) Setting(name string) (any, error) {
	return r.Call("settings.get", MapOf("name", name))
}

// MatchHosts returns the names of the inventory's hosts that a pattern selects. It needs VariablesGet.
func (r *Request) MatchHosts(pattern string) ([]string, error) {
	names, err := callAs[[]any](r, "inventory.match", MapOf("pattern", pattern))
	return texts(names), err
}

// SetVariables sets variables of the host as set_fact does. Cacheable ones also become facts. It needs
// VariablesSet, and ConnectionSet for names that start with ansible_.
//
// This and the other changes to the run take effect once the action has succeeded.
func (r *Request) SetVariables(variables *Map, cacheable bool) error {
	_, err := r.Call("variables.set", MapOf("variables", variables, "cacheable", cacheable))
	return err
}

// VariableFiles says what LoadVariables reads.
type VariableFiles struct {
	// Paths are YAML or JSON files on the controller. Later ones win.
	Paths []string
	// Name, if set, is the one variable that holds all that is read.
	Name string
	// Merge combines a mapping with the one that a variable already holds.
	Merge bool
}

// LoadVariables sets variables of the host from files as include_vars does, and returns them as
// written. Their templates are rendered where they are used. It needs ControllerRead and what
// SetVariables needs.
func (r *Request) LoadVariables(files VariableFiles) (*Map, error) {
	return callAs[*Map](r, "variables.load", fields("paths", files.Paths, "name", files.Name, "merge", files.Merge))
}

// AddHost adds a host to the inventory, or updates one, and reports whether that changes anything.
// It needs ConnectionSet.
func (r *Request) AddHost(name string, groups []string, variables *Map) (changed bool, err error) {
	return callAs[bool](r, "inventory.add_host", MapOf("name", name, "groups", groups, "variables", variables))
}

// AddGroup puts the task's host in a group, which is made below parents if need be, and reports
// whether that changes anything. It needs VariablesSet.
func (r *Request) AddGroup(name string, parents []string) (changed bool, err error) {
	return callAs[bool](r, "inventory.add_group", MapOf("name", name, "parents", parents))
}

// SetStats records statistics of the run, or of the host, adding to earlier ones with aggregate. It
// needs VariablesSet.
func (r *Request) SetStats(data *Map, perHost, aggregate bool) error {
	_, err := r.Call("stats.set", MapOf("data", data, "per_host", perHost, "aggregate", aggregate))
	return err
}

// Validate checks arguments against an argument spec in the form that roles use, and returns the
// problems that it finds.
func (r *Request) Validate(spec, arguments *Map) ([]string, error) {
	problems, err := callAs[[]any](r, "arguments.validate", MapOf("spec", spec, "arguments", arguments))
	return texts(problems), err
}
