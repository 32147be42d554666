import { operator } from "./agent.ts";

export const manus = operator({ operator: "Manus", checked: "2027-01-04" }, [
  {
    token: "Manus-User",
    purpose: "hosted-browser",
    signatureAgents: ["https://api.manus.im"],
    samples: ["Chrome/132.0.0.0 Safari/537.36; Manus-User/1.0"],
  },
]);
