use crate::{map, FromValue, Map, Request, Response, Result, Value};

/// The calls that act on the task's host, as the task's user. Each costs one round trip.
#[derive(Clone, Copy)]
pub struct Target<'a>(pub(crate) &'a Request);

/// A program to run on the target.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Command {
    fields: Map,
    env: Vec<String>,
    stdin: Vec<u8>,
}

impl Command {
    /// A program, looked up on the `PATH`, and its arguments.
    pub fn new(argv: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::default().with("argv", Value::from_iter(argv))
    }

    /// Text for the target's shell.
    pub fn shell(text: &str) -> Self {
        Self::default().with("shell", text)
    }

    /// Sets the folder.
    pub fn dir(self, path: &str) -> Self {
        self.with("dir", path)
    }

    /// Adds to the task's environment. Unlike arguments, that shows in no process list.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push(format!("{name}={value}"));
        self
    }

    /// Sets the input.
    pub fn stdin(mut self, data: impl Into<Vec<u8>>) -> Self {
        self.stdin = data.into();
        self
    }

    /// Sets any other field that the ABI gives a command, such as `verbatim`.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(field, value);
        self
    }

    fn send(mut self, request: &Request, op: &str) -> Result<Response> {
        self.fields.insert("env", self.env);
        request.call_data(op, self.fields, &self.stdin)
    }
}

/// How a command or script ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// The exit status, or minus the number of a signal.
    pub status: i32,
    /// What it printed. [`Value::text`] puts that into a result.
    pub stdout: Vec<u8>,
    /// What it printed as errors.
    pub stderr: Vec<u8>,
}

impl Output {
    fn of(Response { value, mut data }: Response) -> Result<Self> {
        let stderr = data.split_off(data.len().min(value.field("stdout_size")?));
        Ok(Self {
            status: value.field("status")?,
            stdout: data,
            stderr,
        })
    }
}

/// A file on the target or the controller.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct File {
    /// As it was given, or in a listing relative to the folder.
    pub path: String,
    /// `file`, `directory`, `link` and so on.
    pub kind: String,
    /// The permission bits.
    pub mode: u32,
    /// In bytes.
    pub size: u64,
    /// The owner's name, on a target.
    pub owner: String,
    /// The group's name, on a target.
    pub group: String,
    /// In seconds since 1970.
    pub modified: f64,
    /// The text of a symbolic link.
    pub link: String,
    /// Every field that the host gave.
    pub all: Value,
}

impl FromValue for File {
    fn from_value(all: Value) -> Result<Self> {
        Ok(Self {
            path: all.field("path")?,
            kind: all.field("type")?,
            mode: all.field("mode")?,
            size: all.field("size")?,
            owner: all.field("owner")?,
            group: all.field("group")?,
            modified: all.field("modified")?,
            link: all.field("link")?,
            all,
        })
    }
}

/// How [`Target::write`] makes a file. What is not set is kept from the file that is replaced.
#[derive(Clone, Copy, Debug, Default)]
pub struct Writing<'a> {
    /// For chmod, such as `0644`.
    pub mode: Option<&'a str>,
    /// A name or a number.
    pub owner: Option<&'a str>,
    /// A name or a number.
    pub group: Option<&'a str>,
    /// Write the file that a link leads to, instead of replacing the link.
    pub follow: bool,
    /// Make missing folders.
    pub parents: bool,
    /// First copy an existing file to a name with the time in it.
    pub backup: bool,
}

/// A command that goes on by itself on the target, until it ends or the task's limit does.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// What to run.
    pub command: Command,
    /// The result, to which the target adds `rc`, `stdout`, `stderr`, `start`, `end` and `delta`.
    pub result: Map,
    /// Added to the result where `rc` is not 0.
    pub failure: Map,
    /// Drop the newlines at the end of both outputs.
    pub trim_output: bool,
}

impl Target<'_> {
    /// Runs a command. An exit status is not an error. It needs `target.exec`.
    pub fn exec(self, command: Command) -> Result<Output> {
        Output::of(command.send(self.0, "target.exec")?)
    }

    /// Runs quick, constant POSIX shell code with `args` as `"$@"`. It needs `target.exec`.
    pub fn script(self, text: &str, args: &[&str]) -> Result<Output> {
        let message = map! { "text" => text, "args" => Value::from_iter(args) };
        Output::of(self.0.call_data("target.script", message, &[])?)
    }

    /// Describes a file, if there is one. It needs `target.read`.
    pub fn stat(self, path: &str, follow: bool) -> Result<Option<File>> {
        let message = map! { "paths" => vec![path], "follow" => follow };
        let mut files: Vec<Option<File>> = self.0.call("target.stat", message)?;
        Ok(files.pop().flatten())
    }

    /// Describes a folder's content to a depth, of which 0 is all. It needs `target.read`.
    pub fn list(self, path: &str, depth: u32) -> Result<Vec<File>> {
        let message = map! { "path" => path, "depth" => depth };
        self.0.call("target.list", message)
    }

    /// A file's content. It needs `target.read`.
    pub fn read(self, path: &str) -> Result<Vec<u8>> {
        let message = map! { "path" => path };
        Ok(self.0.call_data("target.read", message, &[])?.data)
    }

    /// Replaces a file atomically, and returns the path of its backup if one was made. It needs
    /// `target.write`, and is denied in check mode.
    pub fn write(self, path: &str, data: &[u8], how: Writing) -> Result<Option<String>> {
        let message = map! {
            "path" => path, "mode" => how.mode, "owner" => how.owner, "group" => how.group,
            "follow" => how.follow, "parents" => how.parents, "backup" => how.backup,
        };
        let written = self.0.call_data("target.write", message, data)?.value;
        Ok(Some(written.field::<String>("backup")?).filter(|path| !path.is_empty()))
    }

    /// Starts the task's job, whose result replaces the action's. The manifest needs
    /// `"async": "detached"` and, as for the other calls on jobs, `target.exec`.
    pub fn start_job(self, job: Job) -> Result<()> {
        (job.command.with("result", job.result))
            .with("failure", job.failure)
            .with("trim_output", job.trim_output)
            .send(self.0, "job.start")
            .map(drop)
    }

    /// A job's `started`, `finished` and result, if the job exists.
    pub fn job_status(self, id: &str) -> Result<Option<Map>> {
        let job: Value = self.0.call("job.status", map! { "id" => id })?;
        job.field("status")
    }

    /// Kills a job, and says whether it was running.
    pub fn stop_job(self, id: &str) -> Result<bool> {
        self.0.call("job.stop", map! { "id" => id })
    }

    /// Removes a job's file, and says whether there was one.
    pub fn remove_job(self, id: &str) -> Result<bool> {
        let job: Value = self.0.call("job.remove", map! { "id" => id })?;
        job.field("found")
    }
}
