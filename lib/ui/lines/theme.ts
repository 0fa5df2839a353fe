import { isInteractive } from "../../system/device.ts";

/** What the output device can show. */
export interface Theme {
  colour: boolean;
  ascii: boolean;
  /** Columns that a box or a table may fill. */
  width: number;
}

const DEFAULT_WIDTH = 80;

/**
 * The theme for `stream`. Colour needs a terminal and no `NO_COLOR`. ASCII is used when asked for, in a locale that is
 * not UTF-8, and on a terminal with no locale at all, which POSIX takes as "C".
 */
export function detectTheme(
  options: { ascii?: boolean },
  stream: { isTTY?: boolean; columns?: number } = process.stdout,
  env: NodeJS.ProcessEnv = process.env,
): Theme {
  const { LC_ALL, LC_CTYPE, LANG, NO_COLOR, TERM } = env;
  const terminal = stream.isTTY === true;
  const locale = LC_ALL || LC_CTYPE || LANG;
  return {
    colour: terminal && !NO_COLOR && TERM !== "dumb",
    ascii: options.ascii === true || (locale ? !/utf-?8/i.test(locale) : terminal),
    width: (terminal && stream.columns) || DEFAULT_WIDTH,
  };
}

/** Whether a person is at a terminal that can move its cursor. */
export function canUseFullScreen(): boolean {
  return isInteractive() && process.env.TERM !== "dumb";
}
