import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const sharedPath = (name) => fileURLToPath(new URL(`../../../shared/${name}`, import.meta.url));
export const sharedBytes = (name) => readFileSync(sharedPath(name));
export const sharedJson = (name) => JSON.parse(sharedBytes(name).toString());
export const sharedLines = (name) =>
  sharedBytes(name)
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
