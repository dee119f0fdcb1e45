/**
 * @typedef {{id: string, state: string, playbooks: string[], check: boolean, exit_status: number | null, reason?: string,
 *   created: string, started: string | null, finished: string | null, report: boolean}} Run
 */

/** The characters of output that the page keeps. */
const maxOutput = 2_000_000;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} text */
const element = (tag, text, className = "") => Object.assign(document.createElement(tag), { textContent: text, className });

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** @param {string} text */
function complain(text) {
  Object.assign(part("problem"), { textContent: text, hidden: !text });
}

class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {AbortSignal} signal */
async function ask(path, signal, method = "GET") {
  const response = await fetch("v1/" + path, { method, signal, headers: { Authorization: "Bearer " + sessionStorage.getItem("token") } });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error?.message ?? "the server answered " + response.status);
}

/** Shows an error, and returns whether trying again may help. @param {unknown} error @param {AbortSignal} signal */
function handle(error, signal) {
  if (signal.aborted) return false;
  if (error instanceof Refusal && error.status === 401) signOut();
  const passing = !(error instanceof Refusal) || error.status === 429 || error.status > 500;
  complain(error instanceof Refusal ? error.message : "the server cannot be reached");
  return passing;
}

/**
 * Repeats a step until it returns true, fails for good, or the view changes.
 * @param {AbortSignal} signal @param {() => Promise<boolean>} step
 */
async function repeat(signal, step) {
  while (!signal.aborted) {
    try {
      const done = await step();
      if (signal.aborted) return;
      complain("");
      if (done) return;
    } catch (error) {
      if (!handle(error, signal)) return;
    }
    await sleep(1000);
  }
}

/** @param {Run} run */
const badge = (run) => element("span", run.state, "badge " + run.state);

/** @param {Run} run */
const took = (run) => (run.started && run.finished ? ((Date.parse(run.finished) - Date.parse(run.started)) / 1000).toFixed(1) + " s" : "");

/** @param {Run} run */
const title = (run) => run.playbooks.join(" ") + (run.check ? " (check mode)" : "");

/** @param {Run} run */
function row(run) {
  const link = Object.assign(element("a", run.id), { href: "#run=" + encodeURIComponent(run.id) });
  const line = document.createElement("tr");
  for (const content of [link, badge(run), title(run), new Date(run.created).toLocaleString(), took(run)]) line.insertCell().append(content);
  return line;
}

/** @param {string} cursor @param {AbortSignal} signal */
function showList(cursor, signal) {
  let shown = "";
  part("rows").replaceChildren();
  part("newest").hidden = !cursor;
  repeat(signal, async () => {
    const text = await (await ask("runs?cursor=" + encodeURIComponent(cursor), signal)).text();
    // Drawing the same rows again would take the focus and the selection from them.
    if (text === shown) return false;
    /** @type {{runs: Run[], next?: string}} */
    const page = JSON.parse((shown = text));
    part("rows").replaceChildren(...page.runs.map(row));
    part("none").hidden = page.runs.length > 0;
    Object.assign(part("older"), { hidden: !page.next, href: "#before=" + encodeURIComponent(page.next ?? "") });
    return false;
  });
}

/** @param {Run} run */
function describe(run) {
  part("title").textContent = title(run);
  part("state").replaceChildren(badge(run));
  part("detail").textContent = [run.id, run.exit_status === null ? "" : "exit status " + run.exit_status, took(run), run.reason].filter(Boolean).join(" · ");
  part("cancel").hidden = run.finished !== null;
  part("open-report").hidden = !run.report;
}

/** Yields the server-sent events of a response, as they arrive together. @param {Response} response */
async function* batches(response) {
  const reader = /** @type {ReadableStream<BufferSource>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done; ) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop() ?? "";
    yield blocks.map((block) => new Map(block.split("\n").map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)])));
  }
}

/** Returns a function that adds pieces to the empty output, and keeps its end in view. */
function clearOutput() {
  const output = part("output");
  let size = 0;
  output.replaceChildren();
  part("cut").hidden = true;
  return (/** @type {HTMLElement[]} */ pieces) => {
    const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 40;
    for (const piece of pieces) size += output.appendChild(piece).textContent.length;
    for (; size > maxOutput && output.firstChild; part("cut").hidden = false) size -= output.removeChild(output.firstChild).textContent?.length ?? 0;
    if (atEnd) output.scrollTop = output.scrollHeight;
  };
}

/** @param {string} path @param {AbortSignal} signal */
function follow(path, signal) {
  const add = clearOutput();
  let after = "0";
  repeat(signal, async () => {
    /** @type {Run} */
    let run = await (await ask(path, signal)).json();
    describe(run);
    for await (const events of batches(await ask(path + "/events?after=" + after, signal))) {
      complain("");
      const pieces = [];
      for (const event of events) {
        const type = event.get("event"), data = event.get("data") ?? "";
        after = event.get("id") ?? after;
        if (type === "stdout" || type === "stderr") pieces.push(element("span", JSON.parse(data).replace(/\x1b\[[0-9;]*m/g, ""), type));
        if (type === "end") describe((run = JSON.parse(data)));
        else if (data && run.state === "queued") describe((run = { ...run, state: "running" }));
        if (type === "end") return add(pieces), true;
      }
      add(pieces);
    }
    return false;
  });
}

/** Shows the report in place of the output, or the output again. @param {string | null} html */
function showReport(html) {
  part("report").replaceChildren();
  part("output").hidden = html !== null;
  part("open-output").hidden = html === null;
  if (html === null) return;
  const frame = Object.assign(document.createElement("iframe"), { src: "report-frame.html", title: "Report" });
  frame.sandbox.add("allow-scripts");
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(html, "*"), { once: true });
  part("report").append(frame);
}

/** @param {string} id @param {AbortSignal} signal */
function showRun(id, signal) {
  const path = "runs/" + encodeURIComponent(id);
  for (const name of ["title", "state", "detail"]) part(name).replaceChildren();
  part("cancel").hidden = part("open-report").hidden = true;
  part("cancel").onclick = () => {
    if (confirm("Cancel this run? Its running commands are stopped on their hosts.")) ask(path + "/cancel", signal, "POST").catch((error) => handle(error, signal));
  };
  part("open-report").onclick = () => ask(path + "/report", signal).then((response) => response.text()).then(showReport, (error) => handle(error, signal));
  part("open-output").onclick = () => showReport(null);
  showReport(null);
  follow(path, signal);
}

let view = new AbortController();

function route() {
  view.abort();
  view = new AbortController();
  complain("");
  const place = new URLSearchParams(location.hash.slice(1)), id = place.get("run");
  const shown = sessionStorage.getItem("token") === null ? "sign-in" : id ? "run" : "list";
  for (const name of ["sign-in", "list", "run"]) part(name).hidden = name !== shown;
  part("sign-out").hidden = shown === "sign-in";
  if (shown === "list") showList(place.get("before") ?? "", view.signal);
  if (shown === "run" && id) showRun(id, view.signal);
}

function signOut() {
  sessionStorage.removeItem("token");
  for (const name of ["rows", "output", "report"]) part(name).replaceChildren();
  route();
}

part("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (part("token"));
  // A header cannot hold just any character, and a token has none of the others.
  sessionStorage.setItem("token", input.value.trim().replace(/[^!-~]/g, "?"));
  input.value = "";
  route();
});
part("sign-out").addEventListener("click", signOut);
addEventListener("hashchange", route);
route();
