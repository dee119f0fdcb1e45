/** A value or an error, since AssemblyScript has no exceptions. */
export class Result<T> {
  /** Use ok or fail. The code, such as "not_found", is empty for a success. */
  constructor(
    private held: T,
    readonly code: string,
    readonly message: string,
  ) {}

  get failed(): bool {
    return this.code.length > 0;
  }

  /** Reading it after a failure ends the plugin with the error's message. */
  get value(): T {
    if (this.failed) throw new Error(this.message);
    return this.held;
  }

  /** This error as that of another type of result: `if (read.failed) return read.forward<Value>()`. */
  forward<U>(): Result<U> {
    return fail<U>(this.message, this.code);
  }

  /** Converts a success, and keeps an error. */
  map<U>(convert: (value: T) => U): Result<U> {
    return this.failed ? this.forward<U>() : ok<U>(convert(this.held));
  }
}

export function ok<T>(value: T): Result<T> {
  return new Result<T>(value, "", "");
}

export function fail<T>(message: string, code: string = "failed"): Result<T> {
  if (code.length == 0) code = "failed";
  if (isReference<T>()) return new Result<T>(changetype<T>(0), code, message);
  else return new Result<T>(<T>0, code, message);
}
