import { Request, Value, toJSON } from "troupe-sdk";
import { run } from "./plugin";

const request = new Request();
request.args.set("greeting", "Hi");
request.terms = [Value.of("Ann"), Value.of("Bo")];
assert(toJSON(Value.of(run(request).value)) == '["Hi, Ann!","Hi, Bo!"]');
