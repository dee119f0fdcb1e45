import { Kind, Request, Result, ok } from "troupe-sdk";

export function run(request: Request): Result<bool> {
  const input = request.input;
  return ok(!input.isNull && !(input.kind == Kind.String && input.text == ""));
}
