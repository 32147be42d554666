import { verifySignature } from "http-message-sig";
import { type Item, parseDictionary, parseItem } from "structured-headers";
import { type SigningKey, verifierFor } from "./keys.ts";

/** Web Bot Auth (draft-ietf-webbotauth-httpsig-protocol-01), on top of RFC 9421. */

export interface SignedRequest {
  method: string;
  /** The public URL, before any rewriting. */
  url: string;
  headers: Pick<Headers, "get">;
}

/** One signature that says whose it is. Nothing about it has been checked. */
export interface Candidate {
  label: string;
  directory: string;
  /** The header fields that it covers. */
  fields: string[];
}

const WELL_KNOWN = "/.well-known/http-message-signatures-directory";
const MAX_LIFETIME_SECONDS = 24 * 3600;
const CLOCK_SKEW_SECONDS = 60;
const MAX_SIGNATURES = 3;
const MAX_HEADER = 8192;

/** Real signers send a bare origin and mean its well-known directory. A URL with a path is itself the key set. */
export function directoryUrl(signatureAgent: string): string {
  const { origin, pathname } = new URL(signatureAgent);
  return origin + (pathname === "/" ? WELL_KNOWN : pathname);
}

/** The value of `Signature-Agent` that a signature covers: the whole of the string form, or one dictionary member. */
export function coveredAgent(header: string, label: string, key: unknown): string | undefined {
  let member: Item | undefined;
  if (header.startsWith('"')) member = key === undefined ? parseItem(header) : undefined;
  else member = parseDictionary(header).get(typeof key === "string" ? key : label) as Item | undefined;
  // The draft has members with parameters ignored.
  return typeof member?.[0] === "string" && member[1].size === 0 ? member[0] : undefined;
}

/** The request's Web Bot Auth signatures that cover both its authority and their own `Signature-Agent`. */
export function candidatesIn(headers: SignedRequest["headers"]): Candidate[] {
  const agents = headers.get("signature-agent") ?? "";
  const inputs = headers.get("signature-input") ?? "";
  const candidates: Candidate[] = [];
  if (agents.length + inputs.length > MAX_HEADER) return candidates;
  try {
    for (const [label, [components, parameters]] of parseDictionary(inputs)) {
      if (parameters.get("tag") !== "web-bot-auth" || !Array.isArray(components)) continue;
      const names = components.map(([name]) => String(name));
      const covering = components[names.indexOf("signature-agent")];
      if (covering === undefined || !(names.includes("@authority") || names.includes("@target-uri"))) continue;
      const agent = coveredAgent(agents, label, covering[1].get("key"));
      if (agent === undefined || !URL.canParse(agent)) continue;
      candidates.push({ label, directory: directoryUrl(agent), fields: names.filter((name) => !name.startsWith("@")) });
    }
  } catch {
    // A header that does not parse proves nothing, and is no offence.
  }
  return candidates.slice(0, MAX_SIGNATURES);
}

/** Whether one of a directory's keys made the signature, and both are valid now. Never rejects. */
export async function isSignedWith(
  keys: readonly SigningKey[],
  { label, fields }: Candidate,
  { method, url, headers }: SignedRequest,
  nowMs: number,
  maxLifetime: number = MAX_LIFETIME_SECONDS,
): Promise<boolean> {
  // Over plain HTTP anyone on the path could have copied it.
  if (!url.startsWith("https:")) return false;
  const now = Math.floor(nowMs / 1000);
  try {
    const present = [...new Set(["signature", "signature-input", ...fields])].flatMap((name) => {
      const value = headers.get(name);
      return value === null ? [] : { name, value };
    });
    await verifySignature(
      { kind: "request", method, targetUri: url, fields: present },
      {
        label,
        policy: {
          algorithms: ["ed25519", "rsa-pss-sha512"],
          requiredComponents: [],
          requiredParameters: ["created", "expires", "keyid"],
          clockSkew: CLOCK_SKEW_SECONDS,
          now,
        },
        resolveVerifier({ parameters: { keyid, created = 0, expires = Number.POSITIVE_INFINITY } }) {
          const key = keys.find(
            ({ thumbprint, kid, nbf = 0, exp = Number.POSITIVE_INFINITY }) =>
              (keyid === thumbprint || keyid === kid) && nbf <= now + CLOCK_SKEW_SECONDS && now < exp,
          );
          if (key === undefined || expires - created > maxLifetime) throw new Error("no usable key");
          return verifierFor(key);
        },
      },
    );
    return true;
  } catch {
    return false;
  }
}
