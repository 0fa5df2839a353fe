import type { Tint } from "./line.ts";

/** The SGR parameters of the backgrounds that a diff's lines and words get. */
export type Shades = Record<Exclude<Tint, "unchanged">, string>;

type Rgb = readonly number[];

const GREEN: Rgb = [46, 160, 67];
const RED: Rgb = [248, 81, 73];
/** How much of its colour is mixed into the terminal's background, for a line and for a changed word. */
const [LINE, WORD] = [0.16, 0.4];

/** The nearest of the 256 colours, for a terminal that has no more. Their dark ones are too loud to read on. */
const ON_LIGHT: Shades = {
  "added": "48;5;194",
  "added-word": "48;5;157",
  "removed": "48;5;224",
  "removed-word": "48;5;217",
};

/** Whether the terminal has enough colours for shades. */
export function canShade(env: NodeJS.ProcessEnv): boolean {
  return hasTrueColour(env) || /256color/.test(env.TERM ?? "");
}

/** Shades on which the terminal's text stays readable, if any, given its background as "rgb:1e1e/1e1e/2e2e". */
export function shadesFor(background: string, env: NodeJS.ProcessEnv): Shades | null {
  const rgb = background.slice("rgb:".length).split("/").slice(0, 3)
    .map((digits) => 255 * parseInt(digits, 16) / (16 ** digits.length - 1));
  if (!hasTrueColour(env)) return 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] > 128 ? ON_LIGHT : null;
  const mix = (colour: Rgb, share: number): string =>
    `48;2;${rgb.map((own, index) => Math.round(own + (colour[index] - own) * share)).join(";")}`;
  return {
    "added": mix(GREEN, LINE),
    "added-word": mix(GREEN, WORD),
    "removed": mix(RED, LINE),
    "removed-word": mix(RED, WORD),
  };
}

function hasTrueColour({ COLORTERM }: NodeJS.ProcessEnv): boolean {
  return COLORTERM === "truecolor" || COLORTERM === "24bit";
}
