import type { Mode } from "../../decision.ts";
import { Deployment, deploymentUrl, type ModeReply } from "../deployment.ts";
import { EXIT, type Io, type Result } from "../io.ts";

export const describeMode = ({ mode, configured, stored }: ModeReply): string =>
  `${mode} (${stored === null ? "as configured" : `stored; the configured mode is ${configured}`})`;

export async function mode(wanted: Mode | "default", url: string | undefined, io: Io): Promise<Result> {
  const reply = await new Deployment(deploymentUrl(url, io), io).setMode(wanted === "default" ? null : wanted);
  return {
    code: EXIT.fine,
    json: reply,
    text: [`Mode: ${describeMode(reply)}`, "Instances that share the store follow within 90 seconds."],
  };
}
