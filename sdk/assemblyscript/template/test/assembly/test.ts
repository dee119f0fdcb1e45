import { Request, Value } from "troupe-sdk";
import { run } from "./plugin";

function holds(input: Value): bool {
  const request = new Request();
  request.input = input;
  return run(request).value;
}

assert(holds(Value.of("text")) && holds(Value.of(0)));
assert(!holds(Value.of("")) && !holds(new Value()));
