import { fit, span, widest } from "../lines/line.ts";
import { type Described, keyLabel } from "../widgets/bindings.ts";
import { paragraph, sectioned } from "./document.ts";
import { openReader, type Reader } from "./reader.ts";

/** Bindings under the name of the place where they work. */
export type HelpGroup = readonly [title: string, bindings: readonly Described[]];

const LEAST_KEY_COLUMNS = 12;
/** These belong to the display, under every page. */
const DISPLAY_KEYS: Described[] = [
  { keys: ["ctrl-z"], help: "suspend to the shell; the run goes on" },
  { keys: ["ctrl-l"], help: "draw the screen again" },
];

/** The key that opens the help. */
export const HELP_KEY: Described = { keys: ["?"], help: "show this help", hint: ["?", "help"] };

/** The help, made from the bindings themselves. */
export function helpReader(groups: readonly HelpGroup[]): Reader {
  const document = sectioned([...groups, ["Anywhere", DISPLAY_KEYS] as const].map(([title, bindings]) => {
    const labels = bindings.map(({ keys }) => [span(`  ${keys.map(keyLabel).join(" ")}`, "strong")]);
    const width = Math.max(LEAST_KEY_COLUMNS, widest(labels) + 2);
    return [title, bindings.map(({ help }, index) => paragraph([span(help)], fit(labels[index], width)))];
  }));
  return openReader(document, ["Keys"]);
}
