// Runs a compiled test, whose top-level assertions trap when they fail: node run-test.mjs FILE.wasm
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const noHost = () => {
  throw new Error("a test has no host: give its Request a handler");
};
const wasi = new WASI({ version: "preview1" });
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {
  wasi_snapshot_preview1: wasi.wasiImport,
  troupe1: { read: noHost, call: noHost, reply: noHost },
  test: { seed: () => Number(process.env.TROUPE_SEED ?? 1) },
});
wasi.initialize(instance);
console.log("ok");
