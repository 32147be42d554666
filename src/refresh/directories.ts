import type { Agent } from "../../agents/agent.ts";
import { type SigningKey, TEST_KEY_THUMBPRINTS, toSigningKey } from "../verify/keys.ts";
import { candidatesIn, directoryUrl, isSignedWith, type SignedRequest } from "../verify/signature.ts";
import type { Context } from "../waiting.ts";
import { downloadText } from "./download.ts";
import { type Outside, Slot } from "./slot.ts";
import type { Source } from "./source.ts";

export interface Signer {
  agent: Agent;
  directory: string;
}

const MAX_DIRECTORY_BYTES = 100_000;
const MAX_KEYS = 50;

/** A reply with no usable key is taken at its word: replacing the set is the only way to revoke one. */
async function readDirectory(text: string): Promise<SigningKey[]> {
  let members: unknown;
  try {
    members = JSON.parse(text).keys;
  } catch {
    // Reported below.
  }
  if (!Array.isArray(members)) throw new Error("the reply is not a key directory");
  if (members.length > MAX_KEYS) throw new Error(`the directory holds more than ${MAX_KEYS} keys`);
  const keys = await Promise.all(members.map(toSigningKey));
  return keys.flatMap((key) => (key === undefined || TEST_KEY_THUMBPRINTS.includes(key.thumbprint) ? [] : key));
}

function keySource(url: string, { fetch }: Outside): Source<SigningKey[]> {
  return {
    kind: "keys",
    url,
    cost: 50,
    // The URL is the agent's identity, so a redirect would let another host speak for it.
    fetch: async () => readDirectory(await downloadText(fetch, url, MAX_DIRECTORY_BYTES, 0)),
    summarize: (keys) => ({ size: keys.length }),
  };
}

/** The key directories of the agents that sign. Only the schedule fetches them, and a request can name no other. */
export class Directories {
  readonly #byUrl = new Map<string, { slot: Slot<SigningKey[]>; agents: Agent[] }>();

  constructor(agents: readonly Agent[], outside: Outside) {
    for (const agent of agents) {
      for (const url of agent.signatureAgents.map(directoryUrl)) {
        const directory = this.#byUrl.get(url) ?? { slot: new Slot(keySource(url, outside), outside), agents: [] };
        directory.agents.push(agent);
        this.#byUrl.set(url, directory);
      }
    }
  }

  get slots(): Slot<SigningKey[]>[] {
    return [...this.#byUrl.values()].map(({ slot }) => slot);
  }

  /** The agent whose valid signature is on the request. `claimed` chooses between agents that share a directory. */
  async signerOf(
    request: SignedRequest,
    claimed: Agent | undefined,
    context: Context,
    now: number,
  ): Promise<Signer | undefined> {
    const known = candidatesIn(request.headers).flatMap((candidate) => {
      const directory = this.#byUrl.get(candidate.directory);
      return directory === undefined ? [] : { candidate, ...directory };
    });
    await Promise.all(known.map(({ slot }) => slot.reading.ensure(context, now)));
    for (const { candidate, slot, agents } of known) {
      const agent = agents.find((one) => one === claimed) ?? agents[0];
      if (agent && slot.copy && (await isSignedWith(slot.copy.data, candidate, request, now))) {
        return { agent, directory: candidate.directory };
      }
    }
    return undefined;
  }
}
