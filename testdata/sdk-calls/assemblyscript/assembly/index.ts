import { Value, action, bytesOf, list, mapping, ok, outcome, textOf } from "troupe-sdk";
export { troupe_run } from "troupe-sdk";

action("calls", (r) => {
  if (r.args.has("crash")) throw new Error("on purpose");
  const target = r.target;
  const controller = r.controller;
  const seen = list();
  if (r.isAsync) return target.startJob({ command: { shell: "sleep 60" } }).map<Value>(() => mapping());
  if (r.args.has("job")) {
    const id = r.args.get("job").text;
    seen.push(!target.jobStatus(id).value.isNull).push(target.stopJob(id).value);
    seen.push(target.removeJob(id).value).push(!target.jobStatus(id).value.isNull);
    return ok(outcome(false).set("seen", seen));
  }
  const dir = r.args.get("dir").text;
  const one = dir + "/one";
  const two = dir + "/two";
  assert(target.write(one, bytesOf("one"), { mode: "0640", parents: true }).value == "");
  assert(target.list(dir).value[0].path == "one" && r.now().value > 1e9 && Math.random() < 1);
  assert(!controller.write(two, bytesOf("two"), 0o600).failed && !r.setVariables(mapping().set("chosen", 7)).failed);
  assert(!r.log(3, "logged").failed && !r.warn("warned").failed);
  const file = target.stat(one).value;
  const ran = target.exec({ shell: 'printf "$V "; cat; printf err >&2; exit 3', dir, env: ["V=v"], stdin: bytesOf("in") }).value;
  seen.push(file.type).push(file.mode).push(file.size).push(target.stat("/no/such/file").value.exists);
  seen.push(textOf(target.read(one).value)).push(ran.status).push(ran.stdout).push(ran.stderr);
  seen.push(target.script('printf %s "$1"', ["a b"]).value.stdout).push(r.variable("answer").value);
  seen.push(r.render("{{ answer + more }}", mapping().set("more", 1)).value);
  seen.push(r.runAction("ping", mapping()).value.get("ping"));
  seen.push(controller.stat(two).value.size).push(textOf(controller.read(two).value));
  seen.push(controller.exec(["printf", "out"]).value.stdout).push(controller.environment("NO_SUCH_VARIABLE").value);
  seen.push(controller.find("files", "made/two").value == two);
  seen.push(r.hash("sha1", bytesOf("abc")).value).push(r.random(5).value.length);
  return ok(outcome(false).set("seen", seen));
});
