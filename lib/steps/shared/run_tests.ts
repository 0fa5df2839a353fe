import { watchReports } from "../../evidence/runners/project.ts";
import { askingForNames, readResults, type TestResults, withoutPasses } from "../../evidence/runners/results.ts";
import type { ShellJob, ShellResult, StepContext } from "./context.ts";

/** How much of each output stream is read. The tests of a command that prints more are not counted. */
const MOST_OUTPUT = 16 << 20;

/** A test command. `report` is the file, folder or glob of its JUnit XML, where that is known. */
export interface TestJob extends Pick<ShellJob, "command" | "checkout" | "secret"> {
  report?: string | null;
}

/** What came of a test command. Its `output` leaves out the lines of tests that passed. */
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
  const reports = written().map(clean);
  const results = readResults({ stdout: clean(printed.stdout), stderr: clean(printed.stderr), reports });
  const isCut = reports.length === 0 && Math.max(printed.stdout.length, printed.stderr.length) >= MOST_OUTPUT;
  return {
    ...result,
    output: withoutPasses(result.output),
    results: isCut ? { ...results, counts: null } : results,
    reports: reports.length,
  };
}
