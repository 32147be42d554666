/** The result of one of the doctor's checks. Only a problem changes the exit code. */
export interface Diagnosis {
  result: "ok" | "warning" | "problem" | "unchecked";
  says: string;
}

const diagnosis =
  (result: Diagnosis["result"]) =>
  (says: string): Diagnosis => ({ result, says });

export const ok = diagnosis("ok");
export const warning = diagnosis("warning");
export const problem = diagnosis("problem");
export const unchecked = diagnosis("unchecked");
