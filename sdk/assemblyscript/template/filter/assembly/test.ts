import { Request, Value } from "troupe-sdk";
import { run } from "./plugin";

const request = new Request();
request.args.set("suffix", "?");
request.input = Value.of("hello");
assert(run(request).value.text == "hello?");
request.input = Value.of(1);
assert(run(request).code == "invalid");
