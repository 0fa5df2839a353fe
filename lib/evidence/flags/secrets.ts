import type { Flag } from "../evidence.ts";
import { type ChangedFile, newLines, type NumberedLine } from "./change.ts";

/** A secret in a text. Its value goes into no flag. */
interface Secret {
  value: string;
  start: number;
  what: string;
  /** Found by its context alone. In tests and examples, such values are made up. */
  guessed: boolean;
}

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
  files: ChangedFile[],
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
  return secrets.reduce((masked, { value }) => masked.replaceAll(value, "[redacted]"), text);
}

/** A private key that replaces another is recognised only with the old lines that frame it. */
function linesToScan(file: ChangedFile): NumberedLine[] {
  const fresh = newLines(file);
  const whole = fresh.length > 0 && file.after?.text?.includes("PRIVATE KEY-----");
  return whole ? newLines({ ...file, before: null }) : fresh;
}

/** The surest come first. */
async function secretsIn(text: string, path: string, known: readonly string[]): Promise<Secret[]> {
  const { scanForKeys } = await import("./key_scanner.ts");
  const keys = (await scanForKeys(text, path)).map(({ form, start, end }): Secret => {
    const guessed = URL_FORMS.includes(form);
    const what = guessed ? "an address with a password" : form === "privatekey" ? "a private key" : `a key (${form})`;
    return { value: text.slice(start, end), start, what, guessed };
  });
  const isReal = ({ value, guessed }: Secret): boolean =>
    value.includes("PRIVATE KEY") || !(guessed ? LOCAL_ADDRESS : /example|x{8}/i).test(value);
  return [...knownValues(text, known), ...keys.filter(isReal), ...opaqueValues(text)];
}

/** A local model's key is often a word such as "ollama". A word counts only where it is assigned as a secret. */
function knownValues(text: string, known: readonly string[]): Secret[] {
  return known.filter((value) => value.length >= 8 && text.includes(value)).flatMap((value) => {
    const isWord = /^[a-z_-]{0,19}$/i.test(value);
    const start = isWord ? assignedValues(text).find((at) => text.startsWith(value, at)) : text.indexOf(value);
    const what = "the value of a secret variable of this run";
    return start === undefined ? [] : [{ value, start, what, guessed: isWord }];
  });
}

/** Values that are assigned to a secret's name and look random. */
function opaqueValues(text: string): Secret[] {
  return assignedValues(text).flatMap((start) => {
    const [value] = OPAQUE_VALUE.exec(text.slice(start, start + 210)) ?? [];
    if (!value || PLACEHOLDER.test(value)) return [];
    // A name has a digit or two, as in "oauth2_sha256_token". In a random value, digits and letters keep alternating.
    const random = (value.match(/[a-z]\d|\d[a-z]/gi) ?? []).length >= 4;
    return random ? [{ value, start, what: "what looks like a key", guessed: true }] : [];
  });
}

/** Where each value begins that is assigned to a secret's name. */
function assignedValues(text: string): number[] {
  return [...text.matchAll(ASSIGNMENT)].map((match) => match.index + match[0].length);
}
