import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, type JsonEvent, type LineUse, settingsAsVariables } from "./adapter.ts";
import { cutoff, FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import type { Ending, TurnRequest } from "./turn.ts";

/** Any program: its output is text, but for four kinds of JSON line. */
export function command({ agent, session }: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  return {
    args: agent.args,
    env: { GATEHOUSE_SESSION: session?.id, ...settingsAsVariables(agent) },
    decode(event): LineUse {
      switch (event.text("type")) {
        case "session":
          return feed.session(event.text("id") || String(event.amount("id") ?? ""));
        case "file":
          return feed.file(event.text("path"));
        case "usage":
          return feed.spent({
            input_tokens: event.sum("input_tokens"),
            output_tokens: event.sum("output_tokens"),
            cost_usd: event.amount("cost_usd"),
          });
        case "finish":
          return judge.result(endingOf(event, agent.name));
        default:
          return "text";
      }
    },
    conclude: ({ code }) => !judge.isFinal && code === 0 ? FINISHED : undefined,
  };
}

function endingOf(finish: JsonEvent, agent: string): Ending {
  const reason = finish.text("reason");
  switch (reason) {
    case "stop":
      return FINISHED;
    case "rate-limit": {
      const seconds = finish.amount("retry_after");
      return seconds === null ? { kind: "rate-limit" } : { kind: "rate-limit", retryAfterMs: seconds * 1000 };
    }
    case "fatal":
      return {
        kind: "fatal",
        message: finish.text("message") || `Agent "${agent}" reported a fatal error. Fix what its output names.`,
      };
    case "session-gone":
      return LOST_SESSION;
    default:
      return cutoff(reason || "no finish reason");
  }
}
