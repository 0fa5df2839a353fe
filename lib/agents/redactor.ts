// Which values are secrets, and how they are masked in what is stored and shown. Parse a text first, and mask it after.

import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { errorCode } from "../errors.ts";
import { namesIn } from "../system/files.ts";
import type { AgentSettings } from "./settings.ts";

/** The settings of an agent that may hold a key. */
type KeyHolder = Pick<AgentSettings, "base_url" | "api_key_env"> & { env: Record<string, string | undefined> };

/** What is shown in place of a secret. */
export const MASK = "[redacted]";

/** The key formats of the providers that agents use. */
export const PROVIDER_KEYS: Record<string, RegExp> = {
  anthropic: /\bsk-ant-[a-z]{3,5}\d\d-[\w-]{40,}/g,
  openai: /\bsk-(?:proj|svcacct|admin)-[\w-]{40,}/g,
  openrouter: /\bsk-or-v1-[0-9a-f]{64}/g,
  google: /\bAIza[\w-]{35}(?![\w-])|\bya29\.[\w-]{50,}/g,
  github: /\bgh[opusr]_[A-Za-z0-9]{36,}|\bgithub_pat_\w{60,}/g,
  bedrock: /\bABSK[A-Za-z0-9+/]{100,}={0,2}/g,
  groq: /\bgsk_[A-Za-z0-9]{48,}/g,
  xai: /\bxai-[A-Za-z0-9]{70,}/g,
};

const SECRET_NAME = /SECRET|PASSWORD|PASSWD|API_?KEY|(^|_)(KEY|TOKEN|CREDENTIALS?|PAT|AUTH|PASS|PASSPHRASE)$/i;
/** A path, a number, a switch or a reference to a variable: a setting about a secret, and not one. */
const HARMLESS_VALUE = /^(\.{0,2}\/[\w.-]+\/.*|\d{1,9}|true|false|\$\{\w+\}|\$[A-Z_]+)$/;
/** Secrets inside a longer value: a URL's password, a key in inline JSON, an authorization header. */
const EMBEDDED = [
  /:\/\/[^\s/:@]*:([^\s/@]{4,})@/g,
  /"(?:api_?key|token|secret|password)"\s*:\s*"([^"{]{8,})"/gi,
  /(?:bearer|api-key:) +([\w.~+/=-]{8,})/gi,
];
const RESPONSE_HEADERS = /"responseHeaders":\{(?:"(?:[^"\\]|\\.){0,4096}"|[,:]){0,1024}\}/g;

/** A function that masks these secrets, anything in a provider's key format, and response headers that an agent echoes. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const maskValues = valueMasker(secrets);
  return (text) => {
    text = maskValues(text);
    for (const format of Object.values(PROVIDER_KEYS)) text = text.replace(format, MASK);
    return text.includes('"responseHeaders"') ? text.replace(RESPONSE_HEADERS, `"responseHeaders":"${MASK}"`) : text;
  };
}

/** A function that masks these secrets and nothing else. One that is an ordinary word is masked only as a password. */
export function valueMasker(secrets: readonly string[], mask: string = MASK): (text: string) => string {
  const spellings = new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]));
  const patterns = [...spellings].sort((a, b) => b.length - a.length)
    .map((secret) => isWord(secret) ? usedAsPassword(secret) : secret);
  return (text) => patterns.reduce((masked: string, pattern) => masked.replaceAll(pattern, mask), text);
}

/** Whether a secret could be an ordinary word, as "postgres" and "ollama" are. */
export function isWord(secret: string): boolean {
  return /^([A-Z]?[a-z]{1,18}|[A-Z]{1,19})$/.test(secret);
}

/** Finds a word where it is assigned to a secret's name, is a URL's password, or follows "Bearer". */
export function usedAsPassword(word: string): RegExp {
  const names = ["secret", "password", "passwd", "pass", "token", "key", "credentials", "auth"];
  const upper = names.join("|").toUpperCase();
  const any = [upper, ...names, ...names.map((name) => name[0].toUpperCase() + name.slice(1))].join("|");
  const quote = String.raw`\\?["'\`]`;
  const assigned = String.raw`(?:${quote})?\]?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}`;
  // Without quotes, `self.password = password` names a variable.
  const bare = names.includes(word.toLowerCase()) ? upper : any;
  const before = `(?:${any})${assigned}${quote}|(?:${bare})${assigned}|[Bb]earer `;
  // The word comes first in the pattern, so that the search is as fast as one for plain text.
  return new RegExp(
    String.raw`${word}(?:(?<=(?:${before})${word})(?![\w(-]|\.\w)|(?<=://[^\s/:@]{0,64}:${word})(?=@))`,
    "g",
  );
}

/** The secrets in the environment and in these agents' settings. An `api_key_env` counts from four characters up. */
export function secretsOf(agents: KeyHolder[]): string[] {
  const secrets = new Set(inheritedSecrets ??= secretsAmong(Object.entries(process.env)));
  for (const agent of agents) {
    for (const secret of secretsAmong(Object.entries({ ...agent.env, base_url: agent.base_url }))) secrets.add(secret);
    const key = apiKeyOf(agent)?.trim() ?? "";
    if (key.length >= 4) secrets.add(key);
  }
  return [...secrets];
}

/** The value of the variable that the agent's `api_key_env` names. */
export function apiKeyOf(agent: KeyHolder): string | undefined {
  return agent.api_key_env === undefined ? undefined : agent.env[agent.api_key_env] ?? process.env[agent.api_key_env];
}

let inheritedSecrets: string[] | undefined;

function secretsAmong(variables: [name: string, value: string | undefined][]): string[] {
  return variables.flatMap(([name, value = ""]) => {
    const embedded = EMBEDDED.flatMap((pattern) => [...value.matchAll(pattern)].map((match) => match[1]));
    if (!SECRET_NAME.test(name) || HARMLESS_VALUE.test(value)) return embedded;
    // Output is read a line at a time, so each line of a long key is a secret by itself.
    return [...embedded, ...value.split("\n").map((line) => line.trim()).filter((line) => line.length >= 8)];
  });
}

const LARGEST_SETTINGS_FILE = 256 << 10;
const ENV_FILE = /(^|\.)(env|envrc|vars)(\.|$)/;
const SETTINGS_FILE = /\.(json|ya?ml|toml|ini|cfg|conf|properties|tfvars|key|pem)$|rc$|^[^.]+$/;
/** `NAME=value`, `name: value` or `"name": "value"`, as in .env, YAML, JSON, TOML, INI and .npmrc files. */
const SETTING = /([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?![{[/]\s|\/\/)([^\s{[].*))/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----([^]*?)-----END/g;

/** The secrets in the files that `workspace.copy` names under `root`, and in settings files directly in its folders. */
export function copiedSecrets(root: string, paths: readonly string[]): string[] {
  const files = paths.map((path) => join(root, path)).flatMap((path) => [
    path,
    ...readable(() => namesIn(path)).filter((name) => ENV_FILE.test(name) || SETTINGS_FILE.test(name))
      .map((name) => join(path, name)),
  ]);
  return [...new Set(files.flatMap((file) => readable(() => secretsInFile(file))))];
}

/** What cannot be read cannot be copied either, and set-up reports that. */
function readable(read: () => string[]): string[] {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return [];
  }
}

function secretsInFile(file: string): string[] {
  const stat = statSync(file);
  if (!stat.isFile() || stat.size > LARGEST_SETTINGS_FILE) return [];
  const text = legacyHookDecode(readFileSync(file)).replaceAll("\r", "");
  const settings = [...text.matchAll(SETTING)].map(([, name, double, single, bare]): [string, string] => [
    name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[.-]/g, "_"),
    double?.replace(/\\(["\\n])/g, (_, escaped) => escaped === "n" ? "\n" : escaped) ?? single ??
      bare.replace(/\s+#.*/, "").trim(),
  ]);
  // A file such as master.key is one value. In a .env file, a random value is a secret whatever its name.
  const unnamed = [text.trim(), ...ENV_FILE.test(basename(file)) ? settings.map(([, value]) => value) : []];
  const keyLines = [...text.matchAll(PRIVATE_KEY)].flatMap(([, body]) => body.match(/^[\w+/=]{20,}$/gm) ?? []);
  return [
    ...secretsAmong(settings).filter((line) => !line.startsWith("-----")),
    ...unnamed.filter((value) => /^[\w+-][\w+/.-]{19,}={0,2}$/.test(value) && looksRandom(value)),
    ...keyLines,
  ];
}

/** A name has a digit or two, as in "oauth2_sha256_token". In a random value, digits and letters keep alternating. */
export function looksRandom(value: string): boolean {
  return (value.match(/[a-z]\d|\d[a-z]/gi) ?? []).length >= 4;
}
