import { Miniflare, Response as WorkerdResponse } from "miniflare";
import { onTestFinished } from "vitest";
import { bundle, workerdOptions } from "../../demo/workerd.ts";
import { userAgentOf } from "./world.ts";

let script;
export function scriptUnderTest() {
  script ??= bundle("test/kit/worker-under-test.ts");
  return script;
}

const DNS_TYPES = { A: 1, PTR: 12, AAAA: 28 };

/** Answers a DNS-over-HTTPS query from the world's records. */
export async function answerDoh(world, url) {
  const { name, type } = Object.fromEntries(new URL(url, "https://resolver").searchParams);
  try {
    const records = await world.resolve(name, type);
    const Answer = records.map((data) => ({ name, type: DNS_TYPES[type], data: type === "PTR" ? `${data}.` : data }));
    return Answer.length > 0 ? { Status: 0, Answer } : { Status: 3 };
  } catch {
    return { Status: 2 };
  }
}

/** Every subrequest of the Worker ends here, and none leaves the machine. Other pages of example.com say "origin". */
export const outboundTo = (world) => async (request) => {
  const { url } = request;
  if (url.startsWith("https://cloudflare-dns.com/")) return WorkerdResponse.json(await answerDoh(world, url));
  if (/^https?:\/\/[^/]*example\.com\/(?!robots\.txt)/.test(url) && !world.pages.has(url)) {
    world.fetched.push(url);
    return WorkerdResponse.json({ origin: true, headers: Object.fromEntries(request.headers) });
  }
  const response = await world.fetch(url, request);
  return new WorkerdResponse(response.body, { status: response.status, headers: [...response.headers] });
};

/** Drives one Worker under test through a `fetch`. */
export function drive(world, fetch, scheduled) {
  const worker = {
    /** Passes on the world's time and any `faults`, and gives what the Worker has seen since the last call. */
    async sync(changes = {}) {
      const body = JSON.stringify({ time: world.time, ...changes });
      return (await fetch("https://example.com/__test", { method: "POST", body })).json();
    },
    async advance(ms) {
      world.advance(ms);
      await worker.sync();
    },
    get: (who, ip, path = "/", { host = "example.com", headers = {}, ...init } = {}) =>
      fetch(`https://${host}${path}`, {
        redirect: "manual",
        headers: { "user-agent": userAgentOf(who), ...(ip && { "cf-connecting-ip": ip }), ...headers },
        ...init,
      }),
    /** The status, and the decision if one was recorded. */
    async ask(...request) {
      await worker.sync();
      const response = await worker.get(...request);
      await response.arrayBuffer();
      return { status: response.status, ...(await worker.sync()).decisions.at(-1) };
    },
    cron: () => scheduled({ cron: "*/5 * * * *" }),
    /** Runs the cron until it has nothing left to fetch. */
    async fill() {
      await worker.sync();
      for (let before = -1; before !== world.fetched.length; ) {
        before = world.fetched.length;
        await worker.cron();
      }
    },
  };
  return worker;
}

/** The Worker in real workerd, with empty storage, until the test ends. `env.OPTIONS` are its options. */
export async function startWorker(world, env = {}, { shim = true, ...more } = {}) {
  const miniflare = new Miniflare({
    ...workerdOptions(await scriptUnderTest()),
    bindings: { MODE: "enforce", ...env },
    outboundService: outboundTo(world),
    ...more,
  });
  onTestFinished(() => miniflare.dispose());
  const scheduled = async (options) => (await miniflare.getWorker()).scheduled(options);
  const worker = drive(world, (url, init) => miniflare.dispatchFetch(url, init), scheduled);
  if (shim) await worker.sync();
  return Object.assign(worker, { miniflare });
}
