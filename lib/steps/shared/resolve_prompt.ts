import { fenced, paragraphs } from "./prompts.ts";

/** A merge of the commits of `branch` from `base` to `theirs`, with git's own lines about its conflicts. */
interface Conflicted {
  branch: string;
  base: string;
  theirs: string;
  conflicts: string[];
  report: string[];
}

const LISTED = 100;

/** The request to resolve the conflicts of an update. */
export function resolvePrompt({ branch, base, theirs, conflicts, report }: Conflicted): string {
  const range = `${base.slice(0, 12)}..${theirs.slice(0, 12)}`;
  return paragraphs(
    "## Conflicts",
    `While you worked, others changed the branch "${branch}". Their changes have now been merged into your files, and ` +
      "they conflict with yours in:",
    conflicts.slice(0, LISTED).map((path) => `- ${path}`).join("\n"),
    conflicts.length > LISTED && `and ${conflicts.length - LISTED} more files.`,
    report.length > 0 && `git reports:\n\n${fenced(report.slice(0, LISTED).join("\n"))}`,
    `Edit these files so that your change and theirs both work. Your lines follow \`<<<<<<< this run\`, and theirs come ` +
      `before \`>>>>>>> ${branch}\`. Leave no marker line. A file without markers was deleted or renamed on one side, or ` +
      `is binary: keep, change or remove it as both changes need. \`git log -p ${range}\` shows what they did and why.`,
    "Undo nothing of theirs, and change other files only where the two changes would not work together otherwise. No git " +
      "merge is in progress, so do not commit. The same contract holds as before.",
  );
}
