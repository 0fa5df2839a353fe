import MarkdownIt from "markdown-it";

/** How deep blocks may nest. A list and its item count as two levels. */
const MAX_NESTING = 100;
/** How often, on average, the parser may ask of a line whether it ends a quote. Ordinary documents stay below 1. */
const LOOKS_PER_LINE = 4;
const FREE_LOOKS = 1_000_000;

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser["parse"]>[number];

class Tangled extends Error {
  constructor(readonly line: number) {
    super();
  }
}

let shared: Parser | undefined;
let looksLeft = 0;

/** Made on first use, since loading a configuration parses no Markdown. */
function parser(): Parser {
  if (shared) return shared;
  // At its own limit the library drops the rest of the document without a word, so ours comes first.
  shared = new MarkdownIt("commonmark", { maxNesting: MAX_NESTING + 3 }).enable("table");
  // Each quote looks ahead over all unquoted lines that might continue it, which can take quadratic time.
  shared.block.ruler.before("table", "limits", (state, line, _end, lookingAhead): boolean => {
    if (lookingAhead ? --looksLeft < 0 : state.level > MAX_NESTING) throw new Tangled(line + 1);
    return false;
  }, { alt: ["blockquote"] });
  return shared;
}

/**
 * Runs the block parser alone, handing over each token once it is filled in and keeping none. Returns null, or the
 * line at which it gave up on a document that is over the limits.
 */
export function eachBlock(source: string, visit: (token: Token) => void): number | null {
  const { block } = parser();
  const state = new block.State(source, parser(), {}, []);
  const push = state.push.bind(state);
  state.push = (type, tag, nesting): Token => {
    if (state.tokens.length > 0) visit(state.tokens.pop()!);
    return push(type, tag, nesting);
  };
  looksLeft = FREE_LOOKS + LOOKS_PER_LINE * state.lineMax;
  try {
    block.tokenize(state, 0, state.lineMax);
  } catch (error) {
    if (error instanceof Tangled) return error.line;
    throw error;
  }
  state.tokens.forEach(visit);
  return null;
}

/** A title is matched apart from its document, so `[Scope]` is taken for a link whether or not it is defined. */
const EVERY_REFERENCE = new Proxy({}, { get: () => ({ href: "", title: "" }) });

/** What a reader sees of a heading's inline markup. */
export function plainText(markup: string): string {
  if (!/[*_`[<&\\]/.test(markup)) return markup;
  const tokens = parser().parseInline(markup, { references: EVERY_REFERENCE })[0].children ?? [];
  return tokens.map(({ type, content }) =>
    type.endsWith("break") ? " " : type === "html_inline" || type === "image" ? "" : content
  ).join("");
}
