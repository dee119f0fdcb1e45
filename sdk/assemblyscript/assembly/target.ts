import { Request, Response } from "./request";
import { Result } from "./result";
import { textOf } from "./text";
import { Value, mapping } from "./value";

/** A program to run, written as a literal: `{ argv: ["id", "-u"] }`. */
export class Command {
  argv: string[] = [];
  /** Without argv: text for the target's shell. */
  shell: string = "";
  dir: string = "";
  /** NAME=VALUE entries, which show in no process list. */
  env: string[] = [];
  stdin: Uint8Array = new Uint8Array(0);
  /** Leave the locale and PATH alone, and show the output live. */
  verbatim: bool = false;
}

function fieldsOf(command: Command): Value {
  const fields = mapping().set("argv", command.argv).set("shell", command.shell).set("dir", command.dir);
  return fields.set("env", command.env).set("verbatim", command.verbatim);
}

/** How a command ended. A status below zero is a signal. bytesOf gives back the exact output. */
export class Output {
  constructor(
    readonly status: i32,
    readonly stdout: string,
    readonly stderr: string,
  ) {}
}

function outputOf(response: Response): Output {
  const data = response.data;
  const split = <i32>response.value.get("stdout_size").int;
  return new Output(<i32>response.value.get("status").int, textOf(data.subarray(0, split)), textOf(data.subarray(split)));
}

/** A file on the target or the controller. */
export class File {
  readonly exists: bool;
  readonly path: string;
  /** "file", "directory", "link" and so on. */
  readonly type: string;
  readonly mode: i32;
  readonly size: i64;
  readonly owner: string;
  readonly group: string;
  readonly modified: f64;
  readonly link: string;

  /** all is every field that the host gave. */
  constructor(readonly all: Value) {
    this.exists = !all.isNull;
    this.path = all.get("path").text;
    this.type = all.get("type").text;
    this.mode = <i32>all.get("mode").int;
    this.size = all.get("size").int;
    this.owner = all.get("owner").text;
    this.group = all.get("group").text;
    this.modified = all.get("modified").float;
    this.link = all.get("link").text;
  }
}

/** How a file is written. What is left out is kept from the file that is replaced. */
export class Writing {
  /** For chmod, such as "0644". */
  mode: string = "";
  owner: string = "";
  group: string = "";
  /** Write the file that a link leads to, instead of replacing the link. */
  follow: bool = false;
  parents: bool = false;
  backup: bool = false;
}

/** A command that goes on by itself on the target, until it ends or the task's limit does. */
export class Job {
  command: Command = new Command();
  /** The target adds rc, stdout, stderr, start, end and delta. */
  result: Value = mapping();
  /** Added to the result where rc is not 0. */
  failure: Value = mapping();
  trimOutput: bool = false;
}

/** The calls that act on the task's host, as the task's user. Each costs one round trip. */
export class Target {
  constructor(private request: Request) {}

  /** An exit status is not an error. It needs target.exec. */
  exec(command: Command): Result<Output> {
    return this.request.callData("target.exec", fieldsOf(command), command.stdin).map<Output>(outputOf);
  }

  /** Runs quick, constant POSIX shell code with args as "$@". It needs target.exec. */
  script(text: string, args: string[] = []): Result<Output> {
    return this.request.callData("target.script", mapping().set("text", text).set("args", args)).map<Output>(outputOf);
  }

  /** It needs target.read. */
  stat(path: string, follow: bool = false): Result<File> {
    const message = mapping().set<string[]>("paths", [path]).set("follow", follow);
    return this.request.call("target.stat", message).map<File>((files) => new File(files.at(0)));
  }

  /** A folder's content to a depth, of which 0 is all. It needs target.read. */
  list(path: string, depth: i32 = 1): Result<File[]> {
    const answer = this.request.call("target.list", mapping().set("path", path).set("depth", depth));
    return answer.map<File[]>((files) => files.items.map<File>((file) => new File(file)));
  }

  /** It needs target.read. */
  read(path: string): Result<Uint8Array> {
    return this.request.fetch("target.read", mapping().set("path", path));
  }

  /** Replaces a file atomically, and gives its backup's path or "". It needs target.write, and is denied in check mode. */
  write(path: string, data: Uint8Array, how: Writing = new Writing()): Result<string> {
    const message = mapping().set("path", path).set("mode", how.mode).set("owner", how.owner).set("group", how.group);
    message.set("follow", how.follow).set("parents", how.parents).set("backup", how.backup);
    return this.request.callData("target.write", message, data).map<string>((written) => written.value.get("backup").text);
  }

  /** Starts the task's job, whose result replaces the action's. The calls on jobs need target.exec. */
  startJob(job: Job): Result<Value> {
    const message = fieldsOf(job.command).set("result", job.result).set("failure", job.failure);
    message.set("trim_output", job.trimOutput);
    return this.request.callData("job.start", message, job.command.stdin).map<Value>((response) => response.value);
  }

  /** A job's started, finished and result. It is null if there is no such job. */
  jobStatus(id: string): Result<Value> {
    return this.request.call("job.status", mapping().set("id", id)).map<Value>((job) => job.get("status"));
  }

  /** Kills a job, and says whether it was running. */
  stopJob(id: string): Result<bool> {
    return this.request.call("job.stop", mapping().set("id", id)).map<bool>((stopped) => stopped.bool);
  }

  /** Removes a job's file, and says whether there was one. */
  removeJob(id: string): Result<bool> {
    return this.request.call("job.remove", mapping().set("id", id)).map<bool>((job) => job.get("found").bool);
  }
}
