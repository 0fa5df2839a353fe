const [wanted, nth = "1", side = "after"] = (process.env.GATEHOUSE_FAILPOINT ?? "").split(":");
let seen = 0;

/**
 * Does `store`. For crash tests, `GATEHOUSE_FAILPOINT=CHANGE[:N[:before]]` kills the process just after, or just
 * before, it stores its Nth change of that type. The type `any` counts them all.
 */
export function withFailpoint(type: string, store: () => void): void {
  const fatal = (type === wanted || wanted === "any") && ++seen === Number(nth);
  if (!fatal || side !== "before") store();
  if (fatal) process.kill(process.pid, "SIGKILL");
}
