import { isWord, looksRandom, MASK, PROVIDER_KEYS, usedAsPassword } from "../../agents/redactor.ts";
import type { Flag } from "../report.ts";
import { newLines, type NumberedLine, type ScannedFile } from "./change.ts";

/** A secret in a text. Its value goes into no flag. */
interface Secret {
  value: string;
  start: number;
  what: string;
  /** Found by its context alone. In tests and examples, such values are made up. */
  guessed: boolean;
}

/** A piece of text in a key's format. */
interface KeyMatch {
  /** The format's name, such as "github", "privatekey" or "basicauth". */
  form: string;
  start: number;
  end: number;
}

const RULE_PREFIX = "@secretlint/secretlint-rule-";
const SECRET_NAME = /(?:secret|passw(?:or)?d|token|credentials?|(?:api|access|private|secret|auth|signing)[_.-]?key)/;
/** `API_KEY=value`, `"token": "value"` or `password := "value"`, up to the value. */
const ASSIGNMENT = new RegExp(`${SECRET_NAME.source}["']?\\]?[ \\t]{0,20}(?::=|=>|[:=])[ \\t]{0,20}["'\`]?`, "gi");
const OPAQUE_VALUE = /^[\w+/-]{20,200}={0,2}(?=["'`\s,;]|$)/;
const PLACEHOLDER = /example|sample|dummy|fake|placeholder|your[_-]|change[_-]?me|redacted|x{6}|0{8}|123456|abcdef/i;
const EXAMPLE_FILE = /(^|\/)(docs?|examples?|samples?)\/|\.(md|rst|adoc|example|sample|template|dist)$/i;
const URL_FORMS = ["basicauth", "database-connection-string"];
const LOCAL_ADDRESS = /@(localhost|127\.0\.0\.1|[\w-]+)(?![\w.-])/;

/**
 * A flag for each file whose new lines hold one of the `known` values, or something in the form of a key. A value that
 * the changed files held before is no news.
 */
export async function secretFlags(
  files: ScannedFile[],
  known: readonly string[],
  isTest: (path: string) => boolean,
): Promise<Flag[]> {
  const isOld = (value: string): boolean => files.some(({ before }) => before?.text?.includes(value));
  const flags: Flag[] = [];
  for (const file of files) {
    const lines = linesToScan(file);
    if (lines.length === 0) continue;
    const text = lines.map((line) => line.text).join("\n");
    const madeUp = isTest(file.path) || EXAMPLE_FILE.test(file.path);
    const secret = (await secretsIn(text, file.path, known))
      .find(({ value, guessed }) => !(guessed && madeUp) && !isOld(value));
    if (!secret) continue;
    const line = lines[text.slice(0, secret.start).split("\n").length - 1].number;
    flags.push({ kind: "secret", path: file.path, line, message: `a new line holds ${secret.what}` });
  }
  return flags;
}

/** `text` with everything that looks like a key masked, for showing an agent's words. */
export async function maskKeys(text: string): Promise<string> {
  const secrets = await secretsIn(text, "words.txt", []);
  return secrets.reduce((masked, { value }) => masked.replaceAll(value, MASK), text);
}

/** A private key that replaces another is recognised only with the old lines that frame it. */
function linesToScan(file: ScannedFile): NumberedLine[] {
  const fresh = newLines(file);
  const whole = fresh.length > 0 && file.after?.text?.includes("PRIVATE KEY-----");
  return whole ? newLines({ ...file, before: null }) : fresh;
}

/** The surest come first. */
async function secretsIn(text: string, path: string, known: readonly string[]): Promise<Secret[]> {
  const keys = [...providerKeys(text), ...await secretlintKeys(text, path)].map(({ form, start, end }): Secret => {
    const guessed = URL_FORMS.includes(form);
    const what = guessed ? "an address with a password" : form === "privatekey" ? "a private key" : `a key (${form})`;
    return { value: text.slice(start, end), start, what, guessed };
  });
  const isReal = ({ value, guessed }: Secret): boolean =>
    value.includes("PRIVATE KEY") || !(guessed ? LOCAL_ADDRESS : /example|x{8}/i).test(value);
  return [...knownValues(text, known), ...keys.filter(isReal), ...opaqueValues(text)];
}

function providerKeys(text: string): KeyMatch[] {
  return Object.entries(PROVIDER_KEYS).flatMap(([form, format]) =>
    [...text.matchAll(format)].map(({ 0: key, index }) => ({ form, start: index, end: index + key.length }))
  );
}

/** The keys in the formats that secretlint knows. Some of its rules go by the file's name. */
async function secretlintKeys(text: string, fileName: string): Promise<KeyMatch[]> {
  const [{ lintSource }, { secretLintProfiler }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/profiler"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // The profiler is on by default, and slows every call.
  secretLintProfiler.setEnabled(false);
  // With the filter rule, whoever writes a key could hide it with a comment.
  const rules = preset.rules.filter(({ meta }) => meta.id !== `${RULE_PREFIX}filter-comments`).map((rule) => ({
    id: rule.meta.id,
    rule,
    options: { enableIDScanRule: true },
    // An account's number is no secret.
    allowMessageIds: ["AWSAccountID"],
  }));
  const { messages } = await lintSource({
    source: { content: text, filePath: fileName, contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [start, end] }) => ({ form: ruleId.slice(RULE_PREFIX.length), start, end }));
}

/** A value that could be a word or a name, such as "postgres" or "not-needed", counts only where it is a password. */
function knownValues(text: string, known: readonly string[]): Secret[] {
  return known.filter((value) => value.length >= 8 && text.includes(value)).flatMap((value) => {
    const guessed = value.length < 20 && value.split(/[_-]/).every(isWord);
    const start = guessed ? text.search(usedAsPassword(value)) : text.indexOf(value);
    return start < 0 ? [] : [{ value, start, what: "the value of a secret variable of this run", guessed }];
  });
}

/** Values that are assigned to a secret's name and look random. */
function opaqueValues(text: string): Secret[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap((assignment) => {
    const start = assignment.index + assignment[0].length;
    const [value] = OPAQUE_VALUE.exec(text.slice(start, start + 210)) ?? [];
    if (!value || PLACEHOLDER.test(value)) return [];
    return looksRandom(value) ? [{ value, start, what: "what looks like a key", guessed: true }] : [];
  });
}
