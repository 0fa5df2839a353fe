import { formatFinding } from "../../contracts/contract.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Choice } from "../../run/panel.ts";
import { count, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { type Line, type Span, span, type Style } from "../lines/line.ts";

/** One line of a run's story, not yet wrapped. */
export interface StoryLine {
  at: string;
  /** Empty for what concerns the whole run. */
  step: string;
  /** A glyph that tells the kind of line without colour. */
  mark: Span;
  text: Line;
}

type Sentence = Pick<StoryLine, "mark" | "text">;
type EventOf<Type> = Extract<RunEvent, { type: Type }>;

const LISTED_FINDINGS = 10;
const LISTED_CHECKS = 12;
const DECIDED: Record<Choice, string> = {
  approve: "approved",
  modify: "sent back with feedback",
  skip: "approved, skipping the remaining checkpoints",
  abort: "aborted",
  reject: "rejected",
};

/** Turns events into sentences. It remembers each step's last ending and validation, to say why a retry or repair starts. */
export class Story {
  readonly #recovery = new Map<string, string[]>();
  readonly #waitsFor = new Map<string, string>();

  /** What there is to say about the event: nothing for bookkeeping, or for a type that is not known. */
  tell(event: RunEvent): StoryLine[] {
    const step = "step" in event ? event.step : "";
    return this.#lines(event).map((line) => ({ at: event.at, step, ...line }));
  }

  #lines(event: RunEvent): Sentence[] {
    switch (event.type) {
      case "phase":
        return [sentence("━", "accent", event.name + (event.skipped ? " · skipped" : ""), "heading")];
      case "rework":
        return [sentence("↻", "warning", `rework ${event.attempt}/${event.of} · sent back to ${event.to}`, "strong")];
      case "step":
        this.#recovery.delete(event.step);
        if (event.status === "running") return [];
        if (event.status === "skipped") return [sentence("-", "faint", "skipped")];
        return [
          event.status === "done" ? sentence("✓", "good", "done", "strong") : sentence("✗", "bad", "failed", "strong"),
        ];
      case "turn":
        return [this.#turn(event)];
      case "text":
        return event.text.trimEnd().split("\n").map((text) => sentence("│", "faint", text));
      case "tool":
        return [{ mark: span("›", "accent"), text: [span(event.name, "accent"), span(` ${oneLine(event.detail)}`)] }];
      case "exit":
        return event.code === 0
          ? []
          : [sentence("✗", "warning", `exit ${event.code} · ${oneLine(event.detail || event.name)}`)];
      case "file":
        return [sentence("+", "good", `wrote ${event.path}`)];
      case "ending":
        return this.#ending(event);
      case "validation":
        return this.#validation(event);
      case "wait": {
        const wait = formatDuration(Date.parse(event.until) - Date.parse(event.at));
        const cause = this.#waitsFor.get(event.step) || "rate limit";
        return [sentence("!", "warning", `${cause} · waiting ${wait}, until ${clockTime(event.until)}`, "strong")];
      }
      case "command":
        return [sentence("$", "accent", oneLine(event.command))];
      case "progress": {
        const [command, time] = [oneLine(event.command, 60), formatDuration(event.elapsed_ms)];
        return [
          sentence("·", "faint", `${event.ended ? "took" : "still running after"} ${time}: ${command}`, "faint"),
          ...event.lines.map((text) => sentence("│", "faint", text)),
        ];
      }
      case "gap": {
        const passed = `${event.total - event.failed} of ${count(event.total, "sealed test")} passed`;
        const text = `gap score ${formatGap(event.gap_score)} · ${passed}`;
        return [event.failed === 0 ? sentence("✓", "good", text, "strong") : sentence("!", "warning", text, "strong")];
      }
      case "question":
        return [
          sentence("?", "warning", `question ${event.id}: ${event.question}`, "strong"),
          ...event.options.map((text, index) => sentence(`${index + 1}`, "faint", index ? text : `${text} (assumed)`)),
        ];
      case "answer":
        return [sentence("◆", "accent", `question ${event.id} answered: ${oneLine(event.answer)}`, "strong")];
      case "notice":
        return event.message.split("\n").map((text) =>
          event.level === "warning" ? sentence("!", "warning", text) : sentence("•", "accent", text)
        );
      case "decision": {
        const feedback = event.feedback ? `: ${oneLine(event.feedback)}` : "";
        return [
          sentence("◆", "accent", `checkpoint ${event.checkpoint} ${DECIDED[event.choice]}${feedback}`, "strong"),
        ];
      }
      case "status":
        return statusChange(event);
      default:
        return [];
    }
  }

  #turn(event: EventOf<"turn">): Sentence {
    const { step, turn, reason, agent, attempt, of } = event;
    const before = this.#recovery.get(step) ?? [];
    this.#recovery.delete(step);
    const purpose = of > 0 ? `${reason} ${attempt}/${of}` : reason === "retry" ? "going on" : reason;
    if (isRecovery(event)) {
      return sentence("↻", "warning", [...before, purpose].join(" · "), "strong");
    }
    return sentence(
      "▸",
      "accent",
      [`turn ${turn}`, ...(reason === "start" ? [] : [purpose]), agent].join(" · "),
      "faint",
    );
  }

  #ending({ step, ending, detail, produced }: EventOf<"ending">): Sentence[] {
    this.#recovery.delete(step);
    if (ending === "fatal") return [sentence("✗", "bad", oneLine(detail, 500))];
    if (ending === "rate-limit") {
      this.#waitsFor.set(step, oneLine(detail));
      const what = detail
        ? `the provider could not answer (${oneLine(detail)})`
        : "the provider's rate limit ended the turn";
      return [sentence("!", "warning", what)];
    }
    if (ending === "finished" && detail === "unconfirmed") {
      return [sentence("!", "warning", "finished, but unconfirmed")];
    }
    if (ending !== "cutoff") return [];
    const cutoff = `cut off (${oneLine(detail)})`;
    this.#recovery.set(step, produced ? [cutoff] : [cutoff, "nothing produced"]);
    return [sentence("!", "warning", produced ? `${cutoff} · validating what it wrote` : cutoff)];
  }

  #validation({ step, artifacts, fresh, total, findings, checklist }: EventOf<"validation">): Sentence[] {
    const cutoff = this.#recovery.get(step)?.filter((part) => part.startsWith("cut off")) ?? [];
    const freshness = artifacts > 0 ? [`${fresh} of ${count(artifacts, "artifact")} fresh`] : [];
    const summary = [...cutoff, ...freshness, total === 0 ? "no findings" : count(total, "finding")];
    this.#recovery.set(step, summary);

    const checks = checklist.length > LISTED_CHECKS ? checklist.filter(({ ok }) => !ok) : checklist;
    const lines = checks.slice(0, LISTED_CHECKS).map(({ label, type, ok }) =>
      sentence(ok ? "✓" : "✗", ok ? "good" : "bad", (type === "check" ? "check: " : "") + oneLine(label))
    );
    const listed = findings.slice(0, LISTED_FINDINGS);
    lines.push(...listed.map((finding) => sentence("-", "bad", oneLine(formatFinding(finding), 400))));
    if (total > listed.length) lines.push(sentence("-", "bad", `and ${count(total - listed.length, "more finding")}`));
    if (total > 0 || summary.length === 1) return lines;
    const salvaged = cutoff.length > 0;
    const verdict = [...summary, ...(salvaged ? ["salvaged"] : [])].join(" · ");
    return [...lines, sentence("✓", "good", verdict, salvaged ? "strong" : "plain")];
  }
}

/** Whether a turn spends a retry or a repair. One that only goes on after a stop or a rate limit does not. */
export function isRecovery({ reason, of }: EventOf<"turn">): boolean {
  return reason === "repair" || (reason === "retry" && of > 0);
}

/** The local time of day of a timestamp, as "14:05:09". */
export function clockTime(timestamp: string): string {
  const time = new Date(timestamp);
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map((part) => `${part}`.padStart(2, "0")).join(":");
}

/** A gap score as "12.5%". */
export function formatGap(score: number): string {
  return `${Number(score.toFixed(1))}%`;
}

function statusChange({ status, checkpoint, message }: EventOf<"status">): Sentence[] {
  if (status === "running") return [];
  if (status === "queued") return [sentence("○", "accent", "queued", "strong")];
  if (status === "waiting") return [sentence("◆", "warning", `waiting at checkpoint ${checkpoint}`, "strong")];
  if (status === "delivered") return [sentence("✓", "good", "run delivered", "strong")];
  return [sentence("✗", "bad", `run ${status}${message ? `: ${oneLine(message)}` : ""}`, "strong")];
}

function sentence(mark: string, markStyle: Style, text: string, style: Style = "plain"): Sentence {
  return { mark: span(mark, markStyle), text: [span(text, style)] };
}
