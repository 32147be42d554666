import { expect, test } from "vitest";
import { TEST_KEY_THUMBPRINTS, toSigningKey } from "../../src/verify/keys.ts";
import { candidatesIn, coveredAgent, isSignedWith } from "../../src/verify/signature.ts";
import { createWorld } from "../kit/world.ts";
import { sharedJson } from "./shared.ts";

const NOW = 1_735_689_700_000;
const DIRECTORY = "https://signature-agent.test/.well-known/http-message-signatures-directory";

const vectors = ["web_bot_auth_architecture_v1", "web_bot_auth_architecture_v2", "ietf_protocol_01"].flatMap((file) =>
  sharedJson(`web-bot-auth/${file}.json`).map((vector) => {
    const { signature, signature_input, signature_agent, target_url } = vector;
    const headers = new Headers({
      signature,
      "signature-input": signature_input,
      ...(signature_agent && { "signature-agent": signature_agent }),
    });
    return { file, ...vector, request: { method: "GET", url: target_url, headers } };
  }),
);

test("there are ten requests, and four name no agent", () => {
  expect([vectors.length, vectors.filter(({ signature_agent }) => !signature_agent).length]).toEqual([10, 4]);
});

test.each(vectors)("$file, $key.kty, $signature_agent", async ({ file, key, label, signature_agent, request }) => {
  const keys = [await toSigningKey(key)];
  const candidates = candidatesIn(request.headers);
  expect(TEST_KEY_THUMBPRINTS).toContain(keys[0].thumbprint);
  expect(candidates).toEqual(signature_agent ? [{ label, directory: DIRECTORY, fields: ["signature-agent"] }] : []);

  const candidate = candidates[0] ?? { label, fields: [] };
  expect(await isSignedWith(keys, candidate, request, NOW, Number.POSITIVE_INFINITY)).toBe(true);
  expect(await isSignedWith(keys, candidate, request, NOW)).toBe(file.endsWith("v1"));

  const world = createWorld();
  world.time = NOW;
  world.pages.set(DIRECTORY, JSON.stringify({ keys: [key] }));
  const vet = await world.ready({ agents: [{ token: "Example", signatureAgents: [DIRECTORY] }] });
  expect((await vet.check(request)).identity).toBe("unclaimed");
});

test("members with a type parameter are ignored", () => {
  const agents = sharedJson("web-bot-auth/web_bot_auth_signature_agent_v1.json").map(({ header }) =>
    coveredAgent(header, "sig1", "sig1"),
  );
  expect(agents).toEqual(["https://signature-agent.test", undefined, undefined]);
});

test("the signed directory is read, and its test key refused", async () => {
  const [{ response, public_key }] = sharedJson("web-bot-auth/web_bot_auth_directory_response_v1.json");
  expect((await toSigningKey(JSON.parse(response.body).keys[0])).thumbprint).toBe(public_key.kid);
  const world = createWorld();
  world.pages.set(DIRECTORY, () => new Response(response.body, response));
  const reports = await world.instance({ agents: [{ token: "Example", signatureAgents: [DIRECTORY] }] }).refresh();
  expect(reports.find(({ url }) => url === DIRECTORY)).toMatchObject({ outcome: "updated", size: 0 });
});
