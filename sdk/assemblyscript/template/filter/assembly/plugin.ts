import { Kind, Request, Result, Value, fail, ok } from "troupe-sdk";

export function run(request: Request): Result<Value> {
  if (request.input.kind != Kind.String) return fail<Value>("the input must be a string", "invalid");
  return ok(Value.of(request.input.text + request.args.get("suffix").text));
}
