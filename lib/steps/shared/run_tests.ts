import {
  askingForNames,
  readResults,
  redactResults,
  type TestResults,
  watchReports,
  withoutPasses,
} from "../../evidence/runners/results.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import type { ShellJob, ShellResult, StepContext } from "./context.ts";

/** How much of each output stream is read. The tests of a command that prints more are not counted. */
const MOST_OUTPUT = 16 << 20;

const RECALLED_FAILURES = 5;

/** A test command. `report` is the file, folder or glob of its JUnit XML, where that is known. */
export interface TestJob extends Pick<ShellJob, "command" | "checkout" | "secret"> {
  report?: string | null;
}

/** What came of a test command. The end of its `output` shows what failed, and not the tests that passed. */
export interface TestsRun extends ShellResult {
  results: TestResults;
  /** How many files it wrote where reports were expected. */
  reports: number;
}

/** Runs a test command, open or sealed, and reads what its runner says. */
export async function runTests(
  { shell, clean }: Pick<StepContext, "shell" | "clean">,
  { command, checkout, secret, report }: TestJob,
): Promise<TestsRun> {
  const written = watchReports(checkout.dir, command, report);
  const printed = { stdout: "", stderr: "" };
  const result = await shell({
    ...askingForNames(command, process.env),
    checkout,
    secret,
    onLine: (line, stream) => {
      if (printed[stream].length < MOST_OUTPUT) printed[stream] += line + "\n";
    },
  });
  const reports = written();
  const results = redactResults(readResults({ ...printed, reports }), clean, secret === true);
  const isCut = reports.length === 0 && Math.max(printed.stdout.length, printed.stderr.length) >= MOST_OUTPUT;
  return {
    ...result,
    output: clean(withFailures(withoutPasses(result.output), results)),
    results: isCut ? { ...results, counts: null } : results,
    reports: reports.length,
  };
}

/** Recalls the failures that later output has pushed out of sight, since only its end is ever quoted. */
function withFailures(output: string, { cases }: TestResults): string {
  const end = lastLines(output);
  const unseen = cases.filter(({ name, status }) => status === "failed" && !end.includes(name));
  const lines = unseen.slice(0, RECALLED_FAILURES).map(({ name, message }) =>
    oneLine(`Failed: ${name}: ${message}`, 300)
  );
  return lines.length === 0 ? output : [output.trimEnd(), ...lines].join("\n");
}
