import type { Finding } from "../contracts/contract.ts";
import type { CheckResult, TestRun } from "../evidence/report.ts";
import {
  askingForNames,
  readResults,
  redactResults,
  type TestResults,
  watchReports,
  withoutPasses,
} from "../evidence/runners/results.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { commandFinding, type Owner, type ShellJob, type ShellResult, type Workspace } from "./check.ts";

/** How much of each output stream is read. The tests of a command that prints more are not counted. */
const MOST_OUTPUT = 16 << 20;

const RECALLED_FAILURES = 5;
const LONGEST_MESSAGE = 500;

/** A test command. `report` is the file, folder or glob of its JUnit XML, where that is known. */
interface TestJob extends Pick<ShellJob, "command" | "checkout" | "secret" | "alone" | "timeoutMs"> {
  report?: string | null;
}

/** What came of a test command. The end of its `output` shows what failed, and not the tests that passed. */
interface TestOutput extends ShellResult {
  results: TestResults;
  /** How many files it wrote where reports were expected. */
  reports: number;
}

/** What one run of the project's tests has shown. There is a finding if the command did not exit 0. */
export interface ProjectRun extends Pick<CheckResult, "took_ms" | "named"> {
  tests: TestRun;
  finding: Finding | null;
}

/** Runs the project's tests once. */
export async function runProjectTests(workspace: Workspace, owner: Owner, job: TestJob): Promise<ProjectRun> {
  const began = Date.now();
  const ran = await runTests(workspace, owner, job);
  const { cases, namesPasses } = ran.results;
  return {
    tests: testRunOf(ran, job.checkout.dir),
    finding: ran.problem === null ? null : commandFinding(job.command, ran),
    took_ms: Date.now() - began,
    named: namesPasses
      ? cases.map(({ name, groups, status }) => ({
        name: name.replaceAll(`${job.checkout.dir}/`, ""),
        groups,
        isSkipped: status === "skipped",
      }))
      : undefined,
  };
}

/** What a test command that ran in `dir` has shown. */
export function testRunOf(ran: Pick<TestOutput, "results" | "problem" | "code">, dir: string): TestRun {
  const { counts, cases, compileErrors } = ran.results;
  const { passed, failed } = counts ?? { passed: 0, failed: 0 };
  // Some runners give whole paths, and a test must be known again in another checkout.
  const relative = (text: string): string => text.replaceAll(`${dir}/`, "");
  const failures = cases.filter(({ status }) => status === "failed").map(({ file, groups, name, message }) => ({
    id: relative([file, ...groups, name].join(" > ")),
    name: relative(name),
    message: message.slice(0, LONGEST_MESSAGE),
  }));
  // A failure that the runner reports counts whatever the exit code.
  const hasFailed = ran.problem !== null || failed > 0;
  return {
    outcome: hasFailed ? "failed" : !counts ? "uncounted" : passed === 0 ? "empty" : "passed",
    passed,
    failed,
    failures,
    flaky: [],
    problem: ran.code === null ? ran.problem : null,
    compiles: ran.problem === null || compileErrors.length === 0,
    ...ran.code && { exit_code: ran.code },
  };
}

/** Runs a test command, the project's or a sealed one, and reads what its runner says. */
export async function runTests(
  { shell, clean }: Workspace,
  owner: Owner,
  { command, checkout, report, ...job }: TestJob,
): Promise<TestOutput> {
  const written = watchReports(checkout.dir, command, report);
  const printed = { stdout: "", stderr: "" };
  const result = await shell(owner, {
    ...askingForNames(command, process.env),
    ...job,
    checkout,
    onLine: (line, stream) => {
      if (printed[stream].length < MOST_OUTPUT) printed[stream] += line + "\n";
    },
  });
  const reports = written();
  const results = redactResults(readResults({ ...printed, reports }), clean, job.secret !== undefined);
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
