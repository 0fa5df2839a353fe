import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/scene.ts";

export const RECORDINGS = join(ROOT, "fixtures/recordings");
export const KINDS = ["opencode", "claude", "codex", "copilot", "gemini"];

/** The lines that a real program printed, each starting with where it went. */
export function recording(kind, name) {
  return readFileSync(join(RECORDINGS, kind, `${name}.txt`), "utf8");
}

/** Stands in for a real program: it plays a recording to its outputs and its side file. */
const REPLAY = `
side=$GEMINI_CLI_HOME/finish-reasons.jsonl
for argument; do
  case $previous$argument in --session-id*|*--resume=*)
    side=$HOME/.copilot/session-state/\${argument#--resume=}/events.jsonl
    mkdir -p "\${side%/*}"
  esac
  previous=$argument
done
while read -r stream line; do
  case $stream in
    out) printf '%s\\n' "$line" ;;
    err) printf '%s\\n' "$line" >&2 ;;
    side) printf '%s\\n' "$line" >>"$side" ;;
    exit) exit "$line" ;;
  esac
done <"$OUT/recording"
exec sleep 600
`;

/** An agent of this kind that plays `text`. One that was stopped while being recorded waits to be stopped again. */
export function replaying(scene, kind, text) {
  scene.write({ recording: text.replaceAll("/scene", scene.dir) }, scene.out);
  return { kind, command: [join(scene.bin, "sh"), "-c", REPLAY, kind] };
}
