import { listed, type Reading } from "./reading.ts";

/** Maven's tests are read from its reports. Its output matters only when it says that there was nothing to report. */
export function readMaven(text: string): Reading | null {
  const ranNothing = /^\[INFO\] (No tests to run|Tests are skipped)\.$|\] Tests run: 0,/m.test(text);
  return ranNothing && !/Tests run: [1-9]/.test(text) ? listed([]) : null;
}

/** The same for Gradle, which prints a line for the `test` task of each project. */
export function readGradle(text: string): Reading | null {
  const tasks = text.match(/^(> Task )?(:[\w.-]+)*:test( [A-Z-]+)?$/gm);
  return tasks?.every((task) => /(NO-SOURCE|SKIPPED)$/.test(task)) ? listed([]) : null;
}
