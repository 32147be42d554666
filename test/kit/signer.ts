import { component, createSignature, webcrypto } from "http-message-sig";
import { toSigningKey } from "../../src/verify/keys.ts";

/** A new key pair, and Web Bot Auth headers made with it. */
export async function createSigner(members = {}, algorithm = { name: "Ed25519" }) {
  const pair = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const jwk = { ...(await crypto.subtle.exportKey("jwk", pair.publicKey)), ...members };
  const { thumbprint } = await toSigningKey(jwk);
  return {
    jwk,
    /** With `member`, Signature-Agent takes the dictionary form. */
    async sign(agent, now, { url = "https://example.com/", member, label = "sig1", covers, ...parameters } = {}) {
      const header = member ? `${member}="${agent}"` : `"${agent}"`;
      const created = Math.floor(now / 1000);
      const { signature, signatureInput } = await createSignature(
        new Request(url, { headers: { "signature-agent": header } }),
        {
          label,
          components: covers ?? [
            "@authority",
            "@method",
            "@path",
            component("signature-agent", member ? { key: member } : {}),
          ],
          parameters: { created, expires: created + 600, keyid: thumbprint, tag: "web-bot-auth", ...parameters },
          signer: webcrypto.signer(pair.privateKey),
        },
      );
      return { "signature-agent": header, "signature-input": signatureInput, signature };
    },
  };
}

export const directoryOf = (origin) => `${origin}/.well-known/http-message-signatures-directory`;
export const keySet = (...signers) => JSON.stringify({ keys: signers.map(({ jwk }) => jwk) });
