package troupe

// Controller holds the host calls that act on the machine that runs troupe. A relative path starts in
// troupe's working folder.
type Controller struct{ r *Request }

// Controller returns the calls that act on the machine that runs troupe.
func (r *Request) Controller() Controller { return Controller{r} }

// ControllerFile describes a file on the controller.
type ControllerFile struct {
	// Path is as given to Stat, or relative to the folder given to List.
	Path string
	// Type is "file", "directory", "link" or "other".
	Type string
	Size int
	// Mode holds the permission bits, with setuid, setgid and sticky.
	Mode          int
	Device, Inode int
	// Modified is in seconds since 1970.
	Modified float64
	// Link is the target of a symbolic link, whether or not it was followed.
	Link string
}

func controllerFileOf(m *Map) ControllerFile {
	return ControllerFile{m.String("path"), m.String("type"), m.Int("size"), m.Int("mode"),
		m.Int("device"), m.Int("inode"), m.Float("modified"), m.String("link")}
}

// Find returns the absolute path of a file as Ansible searches for it: in each of SearchPath's
// folders, below subfolder (such as "files") and then directly. A final slash is kept. Otherwise the
// error has CodeNotFound and lists the places. It needs ControllerRead, as do the next six.
func (c Controller) Find(subfolder, name string) (string, error) {
	return callAs[string](c.r, "controller.find", MapOf("subfolder", subfolder, "name", name))
}

// SearchPath returns the folders of the task's roles and file, and lastly the playbook's.
func (c Controller) SearchPath() ([]string, error) {
	folders, err := callAs[[]any](c.r, "controller.search_path", nil)
	return texts(folders), err
}

// Stat describes a file, or returns nil if there is none.
func (c Controller) Stat(path string, follow bool) (*ControllerFile, error) {
	m, err := callAs[*Map](c.r, "controller.stat", MapOf("path", path, "follow", follow))
	if m == nil {
		return nil, err
	}
	file := controllerFileOf(m)
	return &file, nil
}

// List describes what a folder holds, by name, and with recursive each folder's content after it.
func (c Controller) List(path string, recursive, follow bool) ([]ControllerFile, error) {
	list, err := callAs[[]any](c.r, "controller.list", MapOf("path", path, "recursive", recursive, "follow", follow))
	files := make([]ControllerFile, len(list))
	for i, item := range list {
		m, _ := item.(*Map)
		files[i] = controllerFileOf(m)
	}
	return files, err
}

// Glob returns the regular files in a folder whose names match a shell pattern, in order.
func (c Controller) Glob(folder, pattern string) ([]string, error) {
	paths, err := callAs[[]any](c.r, "controller.glob", MapOf("path", folder, "pattern", pattern))
	return texts(paths), err
}

// Read returns a file's content, decrypted if it is a vault.
func (c Controller) Read(path string) ([]byte, error) {
	_, data, err := c.r.CallData("controller.read", MapOf("path", path), nil)
	return data, err
}

// Open returns a file's content as a blob.
func (c Controller) Open(path string, decrypt bool) (Blob, error) {
	return blobOf(c.r.Call("controller.open", MapOf("path", path, "decrypt", decrypt)))
}

// ControllerWriting says how Write makes a file.
type ControllerWriting struct {
	// Blob, if set, is the content.
	Blob Blob
	// Mode and FolderMode are for a new file and new parent folders. Zero leaves them to the umask.
	Mode, FolderMode int
	// Exclusive leaves an existing file alone, with the error code "exists".
	Exclusive bool
}

// Write replaces a file atomically. It needs ControllerWrite, and an action cannot in check mode.
func (c Controller) Write(path string, data []byte, how ControllerWriting) error {
	_, _, err := c.r.CallData("controller.write", fields("path", path, "handle", how.Blob.Handle,
		"mode", how.Mode, "folder_mode", how.FolderMode, "exclusive", how.Exclusive), data)
	return err
}

// Exec runs a program in the playbook's folder, and returns its output and exit status. Its stderr
// becomes a warning. It needs ControllerExec.
func (c Controller) Exec(argv ...string) (stdout []byte, status int, err error) {
	response, stdout, err := c.r.CallData("controller.exec", MapOf("argv", argv), nil)
	m, _ := response.(*Map)
	return stdout, m.Int("status"), err
}

// Getenv returns a variable of troupe's environment. It needs ControllerEnvironment.
func (c Controller) Getenv(name string) (value string, set bool, err error) {
	response, err := c.r.Call("controller.environment", MapOf("name", name))
	value, set = response.(string)
	return value, set, err
}

// ControllerRequest is an HTTP request from the controller.
type ControllerRequest struct {
	// Method defaults to GET.
	Method, URL string
	Headers     *Map
	Body        []byte
	// Username and Password answer a challenge for basic authentication, or with ForceBasicAuth are
	// sent at once.
	Username, Password string
	ForceBasicAuth     bool
	// Insecure accepts any certificate. CAPath is a PEM file to trust, which needs ControllerRead.
	Insecure bool
	CAPath   string
	NoProxy  bool
	// NoRedirects returns a redirect as it is. UnredirectedHeaders are sent to the first URL only.
	NoRedirects         bool
	UnredirectedHeaders []string
	// Timeout is in seconds; zero means 10.
	Timeout float64
}

// HTTP makes a request and returns the response, whatever its status. Header names are in lower
// case. It needs ControllerNetwork.
func (c Controller) HTTP(q ControllerRequest) (status int, headers *Map, body []byte, err error) {
	response, body, err := c.r.CallData("controller.http", fields("method", q.Method, "url", q.URL,
		"headers", q.Headers, "username", q.Username, "password", q.Password, "force_basic_auth", q.ForceBasicAuth,
		"insecure", q.Insecure, "ca_path", q.CAPath, "no_proxy", q.NoProxy, "no_redirects", q.NoRedirects,
		"unredirected_headers", q.UnredirectedHeaders, "timeout", q.Timeout), q.Body)
	m, _ := response.(*Map)
	return m.Int("status"), m.Map("headers"), body, err
}

// Prompt shows text and waits for a line from the operator. Without a terminal the error has the
// code "no_terminal". With seconds above zero it instead waits that long, terminal or not, or until
// the operator cuts it short. It needs ControllerPrompt.
func (c Controller) Prompt(text string, echo bool, seconds float64) (string, error) {
	return callAs[string](c.r, "controller.prompt", MapOf("text", text, "echo", echo, "seconds", seconds))
}
