import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/** A piece of text in the form of some provider's key. */
export interface KeyMatch {
  /** The scanner's name for the form, such as "github", "privatekey" or "basicauth". */
  form: string;
  start: number;
  end: number;
}

const RULE_PREFIX = "@secretlint/secretlint-rule-";

// The profiler is on by default, and slows every call.
secretLintProfiler.setEnabled(false);

const config = {
  // With the filter rule, whoever writes a key could hide it with a comment.
  rules: rules.filter(({ meta }) => meta.id !== `${RULE_PREFIX}filter-comments`).map((rule) => ({
    id: rule.meta.id,
    rule,
    options: { enableIDScanRule: true },
    // An account's number is no secret.
    allowMessageIds: ["AWSAccountID"],
  })),
};

/** The keys in `text`, by the formats that secretlint knows. Some of its rules go by the file's name. */
export async function scanForKeys(text: string, fileName: string): Promise<KeyMatch[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: fileName, contentType: "text" },
    options: { config, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [start, end] }) => ({ form: ruleId.slice(RULE_PREFIX.length), start, end }));
}
