import type { AddressInfo } from "node:net";
import express from "express";
import { crawlvet } from "../src/adapters/express.ts";
import { fromFeeds, typicalRobots } from "./inputs.ts";
import { BODY } from "./load.ts";

const app = express();
if (process.argv[2] !== "bare") {
  const guard = crawlvet({
    robots: typicalRobots.bytes,
    trustProxy: ["loopback"],
    fetch: fromFeeds,
    reverseDns: false,
    schedule: false,
    sampleRate: process.argv[2] === "quiet" ? 0 : 1,
  });
  await guard.vet.refresh();
  app.use(guard);
}
app.get("/docs/:page", (_, response) => response.send(BODY));
const server = app.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
