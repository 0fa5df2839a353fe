import { asMessage, countsIn, listed, type Reading, sections, type TestCase, testCase } from "./reading.ts";

const STATUS = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;

/** Reads `cargo test`, which prints one summary for each test program. With `-q` it names only failures. */
export function readCargo(text: string): Reading | null {
  if (!/^running \d+ tests?$/m.test(text)) return null;
  const messages = new Map(
    sections(text, /^---- (.+) stdout ----$/, /^(failures:|stack backtrace:|note: run with)/)
      .map(({ title: [name], body }) => [name, panicMessage(body)]),
  );
  // With --nocapture on one thread, what a test prints comes between its name and its result.
  const cases = sections(text, /^test (?!result:)(.+?)(?: - should panic)? \.\.\. ?(.*)/, /^(failures|test result):/)
    .map(({ title: [name, rest], body }) => {
      const word = [rest, ...body].map((line) => /^ignored|(ok|FAILED)$/.exec(line)?.[0]).findLast(Boolean);
      return caseOf(name, STATUS[word as keyof typeof STATUS] ?? "failed", messages.get(name));
    });
  const summaries = text.match(/^test result: .*/gm) ?? [];
  const counts = countsIn(summaries, { passed: "passed", failed: "failed", skipped: "ignored" });
  if (cases.length > 0 || counts.passed + counts.failed + counts.skipped === 0) return listed(cases);
  return { cases: [...messages].map(([name, message]) => caseOf(name, "failed", message)), counts, namesPasses: false };
}

/** A doc test's name ends in its line number, which is left out because it changes with the code above it. */
function caseOf(name: string, status: TestCase["status"], message = ""): TestCase {
  return testCase(name.replace(/ \(line \d+\)/, ""), status, { message });
}

/** Since Rust 1.73 the message follows the panic's place. Before, it stood in quotes in front of it. */
function panicMessage(body: string[]): string {
  return asMessage(
    body.map((line) =>
      line.replace(/^thread '.*' (\(\d+\) )?panicked at ('|.*:$)/, "").replace(/', \S+\.rs:[\d:]+$/, "")
    ),
  );
}
