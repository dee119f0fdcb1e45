import { filter } from "troupe-sdk";
import { run } from "./plugin";
export { troupe_run } from "troupe-sdk";

filter("@NAME@", run);
