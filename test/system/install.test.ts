import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { standInFeeds } from "../../demo/vendors.ts";
import { listen, rawRequest } from "../kit/servers.ts";
import { startWorker } from "../kit/workerd.ts";
import { addressOf, CHROME, createWorld, OUTSIDE } from "../kit/world.ts";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000 });

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "crawlvet-"));
const { devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const ROBOTS = "User-agent: GPTBot\nDisallow: /members\n";

async function run(cwd, command, ...values) {
  const tool = join(root, "node_modules/.bin", command);
  const { stdout } = await promisify(execFile)(existsSync(tool) ? tool : command, values, { cwd }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** The examples in the docs that start with a file name. */
const examples = ["README.md", "docs/options.md", "docs/dashboard.md"].flatMap((page) =>
  [
    ...readFileSync(join(root, page), "utf8").matchAll(/```[jt]s\n\/\/ ([\w-]+\.(?:ts|mjs))\n([^`]*(?:`[^`]+)*?)```/g),
  ].map(([, name, code]) => [name, code]),
);

const PROGRAMS = {
  // Stands in for the vendors, so that the examples run unchanged and nothing leaves the machine.
  "vendors.cjs": `const feeds = ${JSON.stringify(Object.fromEntries(standInFeeds()))};
    globalThis.fetch = async (url) => new Response(feeds[url]);`,
  "required.cjs": `const guard = require("crawlvet/express").crawlvet({ robots: { file: "robots.txt" }, trustProxy: ["loopback"], mode: "enforce" });
    require("express")().use(guard, (_req, res) => res.send("Hello")).listen(process.env.PORT, "127.0.0.1");`,
  "express-admin.ts": `import { crawlvet } from "crawlvet/express";
    import { expressAdmin } from "crawlvet/express/admin";
    import express, { type Request } from "express";
    const guard = crawlvet({ clientIp: (req: Request) => req.get("fly-client-ip") });
    express().use(guard, expressAdmin(guard));`,
};

const install = (folder, ...packages) => run(folder, "npm", "install", "--prefer-offline", ...packages);
const pinned = (name) => `${name}@${devDependencies[name]}`;
const compile = (folder, ...files) =>
  run(folder, "tsc", "--strict", "--module", "nodenext", "--target", "es2023", "--types", "node", ...files);

async function startApp(folder, file) {
  const { server, port } = await listen();
  await once(server.close(), "close");
  const env = { ...process.env, PORT: String(port), CRAWLVET_ADMIN_TOKEN: "a-token-that-is-long-enough" };
  const app = spawn(process.execPath, ["--require", "./vendors.cjs", file], {
    cwd: folder,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void app.kill());
  let log = "";
  app.stdout.on("data", (chunk) => {
    log += chunk;
  });
  const get = (who, ip, path = "/") =>
    rawRequest(port, path, { headers: { "user-agent": who, "x-forwarded-for": ip } });
  await vi.waitFor(
    async () => expect((await get("GPTBot", addressOf("GPTBot"))) && log).toContain('"verified"'),
    20_000,
  );
  const command = async (...values) =>
    (
      await promisify(execFile)(join(folder, "node_modules/.bin/crawlvet"), [...values, `http://127.0.0.1:${port}`], {
        env,
      })
    ).stdout;
  return { get, command, log: () => log };
}

async function statusesOf({ get }) {
  const requests = [
    [CHROME, OUTSIDE, "/members"],
    ["GPTBot", addressOf("GPTBot"), "/"],
    ["GPTBot", addressOf("GPTBot"), "/members"],
    ["GPTBot", OUTSIDE, "/"],
  ];
  return Promise.all(requests.map(async (request) => (await get(...request)).status));
}
const ENFORCED = [200, 200, 403, 403];

async function expectWorkerToEnforce(folder, entry) {
  await run(folder, "wrangler", "deploy", entry, "--dry-run", "--outdir", "built");
  const world = createWorld();
  world.pages.set("https://example.com/robots.txt", ROBOTS);
  const worker = await startWorker(
    world,
    {},
    {
      shim: false,
      script: readFileSync(join(folder, "built", entry.replace(".ts", ".js")), "utf8"),
    },
  );
  await worker.cron();
  expect(await statusesOf(worker)).toEqual(ENFORCED);
}

let packed;
beforeAll(async () => {
  [packed] = Object.values(
    JSON.parse(await run(root, "npm", "pack", "--json", "--silent", "--pack-destination", scratch)),
  );
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("the package holds only what users need, and its types resolve", async () => {
  const others = packed.files
    .map(({ path }) => path)
    .filter((path) => !/^dist\/(?:src|agents)\/.*\.(?:js|d\.ts)$|^docs\/[\w-]+\.(?:md|png)$/.test(path));
  expect(others.sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "agents/agent.ts",
    "package.json",
    "wrangler.toml",
  ]);
  expect(await run(scratch, "publint", "run", packed.filename, "--strict")).toContain("All good");
  await run(scratch, "attw", packed.filename, "--profile", "esm-only");
});

describe.each([
  ["npm pack", () => join(scratch, packed.filename)],
  ["a git URL", () => `git+${pathToFileURL(root)}`],
])("installed from %s", (source, spec) => {
  const folder = join(scratch, source.replaceAll(" ", "-"));

  beforeAll(async () => {
    mkdirSync(folder);
    const files = [
      ...examples,
      ...Object.entries(PROGRAMS),
      ["robots.txt", ROBOTS],
      ["package.json", '{"type":"module"}'],
    ];
    for (const [name, text] of files) writeFileSync(join(folder, name), text);
    await install(folder, spec(), ...["express", "@types/express", "@types/node"].map(pinned));
  });

  test("the README's Express app and the core example compile and run, with no Hono installed", async () => {
    expect(existsSync(join(folder, "node_modules/hono"))).toBe(false);
    await compile(folder, "--allowJs", "--checkJs", "--outDir", "out", "server.mjs", "express-admin.ts", "core.ts");
    expect(await run(folder, "node", "--require", "./vendors.cjs", "out/core.js")).toMatch(
      /^OpenAI\n2\n.*"spoofed".*\n403\n$/,
    );
    const app = await startApp(folder, "server.mjs");
    expect(await app.get("GPTBot", OUTSIDE)).toMatchObject({ status: 200, text: "Hello, spoofed visitor" });
  });

  test("an Express app that uses require enforces", async () => {
    expect(await statusesOf(await startApp(folder, "required.cjs"))).toEqual(ENFORCED);
  });

  test("the README's Worker, built by wrangler from the packaged configuration, enforces", async () => {
    cpSync(join(folder, "node_modules/crawlvet/wrangler.toml"), join(folder, "wrangler.toml"));
    await expectWorkerToEnforce(folder, "worker.ts");
  });

  test("a Hono app on Node is switched to enforcing by the command", async () => {
    await install(folder, ...["hono", "@hono/node-server"].map(pinned));
    await compile(folder, "--skipLibCheck", "hono-node.ts", "worker.ts");
    const app = await startApp(folder, "hono-node.js");
    expect(await statusesOf(app)).toEqual([200, 200, 200, 200]);
    expect(await app.command("mode", "enforce")).toContain("enforce");
    expect(await statusesOf(app)).toEqual(ENFORCED);
  });

  test.each(["4", "5"])("the README's Hono %s app compiles, and enforces in workerd", async (major) => {
    await run(folder, "npm", "remove", "@hono/node-server");
    await install(folder, `hono@${major}`);
    expect(JSON.parse(readFileSync(join(folder, "node_modules/hono/package.json"), "utf8")).version[0]).toBe(major);
    await compile(folder, "hono-worker.ts");
    await expectWorkerToEnforce(folder, "hono-worker.ts");
  });
});
