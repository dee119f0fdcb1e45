import { lookup } from "troupe-sdk";
import { run } from "./plugin";
export { troupe_run } from "troupe-sdk";

lookup("@NAME@", run);
