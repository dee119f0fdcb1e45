import { test } from "troupe-sdk";
import { run } from "./plugin";
export { troupe_run } from "troupe-sdk";

test("@NAME@", run);
