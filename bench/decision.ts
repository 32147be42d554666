import { createSignature, webcrypto } from "http-message-sig";
import ipaddr from "ipaddr.js";
import { isbot } from "isbot";
import { feedOf, listOf } from "../demo/vendors.ts";
import { createVet, type Identity, memoryStore, type Vet, type VetOptions, type VetRequest } from "../src/index.ts";
import { directoryUrl } from "../src/verify/signature.ts";
import {
  addressesIn,
  feeds,
  flat,
  fromFeeds,
  GOOGLEBOT,
  generatedBlocks,
  googleBlocks,
  times,
  typicalRobots,
} from "./inputs.ts";
import { type Batch, beside, duration, over, overAsync, type Row, race } from "./measure.ts";
import { robotsParser, SITE } from "./peers.ts";

const CHATGPT = "https://chatgpt.com";
const paths = typicalRobots.cases.map(({ path }) => path);
const start = Date.now();

/** Answers at once: every 5.255.x.y is Yandex's, so what is timed is our side of a lookup. */
const reverseDns: VetOptions["reverseDns"] = async (name, type) => {
  if (type === "A") return [name.replace(".yandex.com", "").replaceAll("-", ".")];
  return name.endsWith(".255.5.in-addr.arpa") ? [`${name.split(".").slice(0, 4).reverse().join("-")}.yandex.com`] : [];
};

// The peers log nothing, so neither does this. Throughput, which is measured apart, has logging on.
const options: VetOptions = {
  robots: typicalRobots.bytes,
  fetch: fromFeeds,
  reverseDns,
  onDecision() {},
  onWarning() {},
};

function requests(userAgent: string, ips: readonly string[], more: Partial<VetRequest> = {}): VetRequest[] {
  return ips.map((ip, n) => ({
    method: "GET",
    url: flat(SITE + paths[n % paths.length]),
    headers: new Headers({ "user-agent": userAgent }),
    ip,
    ...more,
  }));
}

/** Refuses to time decisions that do not come out as their row says. */
async function deciding(vet: Vet, inputs: VetRequest[], identity: Identity): Promise<Batch> {
  for (const request of inputs) {
    const found = (await vet.check(request)).identity;
    if (found !== identity) throw new Error(`${request.ip} was ${found}, and should have been ${identity}`);
  }
  return overAsync(inputs, (request) => vet.check(request));
}

function peerDeciding(inputs: VetRequest[]): Batch {
  const ranges = { listed: googleBlocks.map((block) => ipaddr.parseCIDR(block)) };
  const parser = robotsParser(`${SITE}/robots.txt`, String(typicalRobots.bytes));
  return over(
    inputs,
    ({ headers, ip, url }) =>
      isbot(headers.get("user-agent")) &&
      ipaddr.subnetMatch(ipaddr.process(ip ?? ""), ranges) === "listed" &&
      parser.isAllowed(url, "Googlebot"),
  );
}

/** Publishes a key as ChatGPT's, and signs a request with it. */
async function signedRequest(): Promise<VetRequest> {
  const { publicKey, privateKey } = (await crypto.subtle.generateKey({ name: "Ed25519" }, true, [
    "sign",
    "verify",
  ])) as CryptoKeyPair;
  feeds.set(
    directoryUrl(CHATGPT),
    JSON.stringify({ keys: [{ ...(await crypto.subtle.exportKey("jwk", publicKey)), kid: "k" }] }),
  );
  const request = new Request(`${SITE}/`, { headers: { "signature-agent": `"${CHATGPT}"` } });
  const created = Math.floor(start / 1000);
  const { signature, signatureInput } = await createSignature(request, {
    components: ["@authority", "@method", "@path", "signature-agent"],
    parameters: { created, expires: created + 3600, keyid: "k", tag: "web-bot-auth" },
    signer: webcrypto.signer(privateKey),
  });
  return {
    method: "GET",
    url: request.url,
    headers: new Headers([...request.headers, ["signature", signature], ["signature-input", signatureInput]]),
  };
}

export async function benchDecision(): Promise<Row[]> {
  const signed = [await signedRequest()];
  const store = memoryStore();
  const vet = createVet({ ...options, store });
  await vet.refresh();
  const rows: Row[] = [];
  const peerName = "isbot + ipaddr.js + robots-parser";
  const outside = times(2000, (n) => flat(`45.33.${n >> 8}.${n & 255}`));
  const listed = requests(GOOGLEBOT, addressesIn(googleBlocks, 4));

  for (const [name, inputs, identity, target] of [
    ["a verified crawler", listed, "verified", 5],
    ["a verified crawler on IPv6", requests(GOOGLEBOT, addressesIn(googleBlocks, 6)), "verified"],
    ["a spoofer", requests(GOOGLEBOT, outside), "spoofed"],
  ] as const) {
    const [ours, peer] = await race([await deciding(vet, inputs, identity), peerDeciding(inputs)]);
    rows.push(beside(`whole warm decision, ${name}`, ours, peerName, peer, target));
  }

  const blocks = generatedBlocks(googleBlocks.length * 10);
  const tenfold = createVet({
    ...options,
    fetch: async (url) => new Response(url === listOf("Googlebot").url ? feedOf(blocks) : ""),
  });
  await tenfold.refresh();
  const [scaled, named] = await race([
    await deciding(tenfold, requests(GOOGLEBOT, addressesIn(blocks, 4)), "verified"),
    await deciding(
      vet,
      requests("Mozilla/5.0 (compatible; NewBot/1.0; +https://example.net/bot)", outside),
      "unclaimed",
    ),
  ]);
  rows.push({ name: "whole warm decision, ten times the ranges", value: duration(scaled) });
  rows.push({ name: "whole warm decision, a bot outside the catalogue", value: duration(named) });

  for (const [proof, inputs] of [
    ["address list", listed],
    [
      "reverse DNS",
      requests(
        "YandexBot/3.0",
        times(150, (n) => flat(`5.255.1.${n}`)),
      ),
    ],
    ["signature", signed],
    ["ASN", requests("meta-externalagent/1.1", outside, { asn: 32934 })],
  ] as const) {
    const [warm, cold] = await race(
      [
        await deciding(vet, inputs, "verified"),
        overAsync(inputs.slice(0, 1), (request) => createVet({ ...options, store }).check(request)),
      ],
      7,
    );
    rows.push({
      name: `proof by ${proof}`,
      value: `${duration(warm)} warm; ${duration(cold)} in a new instance, its start included`,
    });
  }
  return rows;
}
