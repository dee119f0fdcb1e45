import { Request, Response, Value, bytesOf, ok, textOf } from "troupe-sdk";
import { run } from "./plugin";

let file = "old";
const request = new Request();
request.args.set("path", "/etc/motd").set("text", "new");
request.handler = (op, message, data) => {
  if (op == "target.write") file = textOf(data);
  return ok(new Response(new Value(), bytesOf(file)));
};

request.checkMode = true;
assert(run(request).value.get("changed").bool && file == "old");
request.checkMode = false;
assert(run(request).value.get("changed").bool && file == "new");
assert(!run(request).value.get("changed").bool);
