/** What one check found. A warning does not stop a run. The first line of `text` is the fact, and the rest the fix. */
export interface Diagnosis {
  subject: string;
  level: "ok" | "warn" | "fail";
  text: string;
}
