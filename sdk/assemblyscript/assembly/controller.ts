import { Request } from "./request";
import { Result } from "./result";
import { File, Output } from "./target";
import { textOf } from "./text";
import { Value, mapping } from "./value";

/** The calls that act on the machine that runs troupe. */
export class Controller {
  constructor(private request: Request) {}

  /** Searches as Ansible does, in a subfolder such as "files". It needs controller.read. */
  find(subfolder: string, name: string): Result<string> {
    const message = mapping().set("name", name).set("subfolder", subfolder);
    return this.request.call("controller.find", message).map<string>((path) => path.text);
  }

  /** It needs controller.read. */
  stat(path: string, follow: bool = false): Result<File> {
    const message = mapping().set("path", path).set("follow", follow);
    return this.request.call("controller.stat", message).map<File>((file) => new File(file));
  }

  /** A file's content, decrypted if it is a vault. It needs controller.read. */
  read(path: string): Result<Uint8Array> {
    return this.request.fetch("controller.read", mapping().set("path", path));
  }

  /** The mode is for a new file. It needs controller.write. */
  write(path: string, data: Uint8Array, mode: i32): Result<Value> {
    const message = mapping().set("path", path).set("mode", mode);
    return this.request.callData("controller.write", message, data).map<Value>((response) => response.value);
  }

  /** Runs a program, whose stderr becomes a warning. It needs controller.exec. */
  exec(argv: string[]): Result<Output> {
    const answer = this.request.callData("controller.exec", mapping().set("argv", argv));
    return answer.map<Output>((ended) => new Output(<i32>ended.value.get("status").int, textOf(ended.data), ""));
  }

  /** A string, or null if the variable is not set. It needs controller.environment. */
  environment(name: string): Result<Value> {
    return this.request.call("controller.environment", mapping().set("name", name));
  }
}
