import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { sanitize } from "../../text/sanitize.ts";
import { type TestCase, testCase } from "./reading.ts";

const ROOTS = ["testsuites", "testsuite", "testcase"];

/** The tests of a JUnit XML report; null if the text is no such report. */
export function parseJunit(xml: string): TestCase[] | null {
  try {
    // Runners copy colour codes into their reports, which XML does not allow.
    const plain = sanitize(xml).replace(/&#(x1[bB]|27);(\[[\d;]*m)?/g, "");
    const { root } = parseXml(plain, { ignoreUndefinedEntities: true });
    const cases = root ? casesUnder(root, []) : [];
    return cases.length > 0 || ROOTS.includes(root?.name ?? "") ? cases : null;
  } catch {
    return null;
  }
}

function casesUnder(element: XmlElement, groups: string[]): TestCase[] {
  const { name = "", classname = "", status } = element.attributes;
  const children = element.children.filter((child) => child instanceof XmlElement);
  if (element.name !== "testcase") {
    return children.flatMap((child) => casesUnder(child, element.name === "testsuite" ? [...groups, name] : groups));
  }
  const child = (...names: string[]): XmlElement | undefined => children.find(({ name }) => names.includes(name));
  const [, className] = /(?:^|\.)([A-Z]\w*)$/.exec(classname) ?? [];
  const place = { file: classname, groups: className && !groups.includes(className) ? [...groups, className] : groups };
  const failure = child("failure", "error");
  if (failure) return [testCase(name, "failed", { ...place, message: failureText(failure, child("system-out")) })];
  const skip = child("skipped");
  if (!skip && !["notrun", "disabled", "skipped"].includes(status)) return [testCase(name, "passed", place)];
  return [testCase(name, "skipped", { ...place, message: skip?.attributes.message ?? "" })];
}

function failureText(failure: XmlElement, printed: XmlElement | undefined): string {
  const message = failure.attributes.message ?? "";
  // pytest says only "collection failure" and marks the cause with "E" among the source in the body.
  const cause = failure.text.split("\n").filter((line) => /^E\s/.test(line)).map((line) => line.slice(1).trim());
  if (message === "collection failure") return cause.join("\n") || message;
  // ctest's message is empty or a bare "Failed": the reason is in what the test printed.
  return (message !== "Failed" && message) || failure.text.trim() || printed?.text.trim() || message;
}
