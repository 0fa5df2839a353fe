import { upstreamOf } from "../../git/branches.ts";
import { count } from "../../text/format.ts";
import type { Run } from "../run.ts";

/** Warns if the run starts from a branch that lacks commits which have been fetched for it. */
export async function warnIfBehind(run: Run): Promise<void> {
  const { repository } = run.state;
  const upstream = await upstreamOf(repository, repository.branch);
  if (!upstream?.behind) return;
  run.notice(
    "warning",
    `${repository.branch} is ${count(upstream.behind, "commit")} behind ${upstream.name}, and the run starts without ` +
      "that work. After you have pulled, gatehouse update brings it in.",
  );
}
