import { type Verifier, webcrypto } from "http-message-sig";

/** A public key from an agent's directory, as it is stored. */
export interface SigningKey {
  /** Only the members that make up its thumbprint: workerd refuses to import some real keys' other members. */
  jwk: { crv: "Ed25519"; kty: "OKP"; x: string } | { e: string; kty: "RSA"; n: string };
  thumbprint: string;
  kid?: string;
  /** Epoch seconds. */
  nbf?: number;
  exp?: number;
}

/** RFC 9421's example keys, whose private halves are printed in it. */
export const TEST_KEY_THUMBPRINTS: readonly string[] = [
  "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
  "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
];

const isBase64Url = (value: unknown): value is string => typeof value === "string" && /^[\w-]+$/.test(value);

/** Some directories give milliseconds. */
const toSeconds = (time: number): number => (time > 1e11 ? time / 1000 : time);

/** Undefined for a key of a kind that Web Bot Auth does not use. */
export async function toSigningKey(member: unknown): Promise<SigningKey | undefined> {
  const { kty, crv, x, e, n, kid, nbf, exp } = (member ?? {}) as Record<string, unknown>;
  let jwk: SigningKey["jwk"];
  // The members are in the order that RFC 7638 hashes them.
  if (kty === "OKP" && crv === "Ed25519" && isBase64Url(x)) jwk = { crv, kty, x };
  else if (kty === "RSA" && isBase64Url(e) && isBase64Url(n)) jwk = { e, kty, n };
  else return undefined;
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(jwk)));
  const base64 = btoa(String.fromCharCode(...new Uint8Array(hash)));
  return {
    jwk,
    thumbprint: base64.replaceAll("+", "-").replaceAll("/", "_").replace("=", ""),
    ...(typeof kid === "string" && { kid }),
    ...(typeof nbf === "number" && { nbf: toSeconds(nbf) }),
    ...(typeof exp === "number" && { exp: toSeconds(exp) }),
  };
}

const verifiers = new WeakMap<SigningKey, Verifier>();

export async function verifierFor(key: SigningKey): Promise<Verifier> {
  let verifier = verifiers.get(key);
  if (verifier === undefined) {
    const algorithm = key.jwk.kty === "OKP" ? { name: "Ed25519" } : { name: "RSA-PSS", hash: "SHA-512" };
    verifier = webcrypto.verifier(await crypto.subtle.importKey("jwk", key.jwk, algorithm, false, ["verify"]));
    verifiers.set(key, verifier);
  }
  return verifier;
}
