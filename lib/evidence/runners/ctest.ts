import { asMessage, listed, type Reading, sections, testCase } from "./reading.ts";

const RESULT = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *([^.].*?) +[\d.]+ sec$/;

/** Reads `ctest`. With `--output-on-failure`, what a failed test printed follows its line. */
export function readCtest(text: string): Reading | null {
  if (!/^Test project /m.test(text)) return null;
  const cases = sections(text, RESULT, /^( +Start +\d+: |\d+% tests passed)/).map(({ title: [name, result], body }) => {
    if (result === "Passed") return testCase(name, "passed");
    if (/Skipped|Disabled/.test(result)) return testCase(name, "skipped");
    return testCase(name, "failed", { message: asMessage(body) || result.replace("***", " ").trim() });
  });
  return listed(cases);
}
