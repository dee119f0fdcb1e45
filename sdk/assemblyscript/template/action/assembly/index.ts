import { action } from "troupe-sdk";
import { run } from "./plugin";
export { troupe_run } from "troupe-sdk";

action("@NAME@", run);
