import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { medians, ratio, time } from "./timing.ts";

/** Notes a command with the source that it runs on. */
const noted = (what: string): string => `echo "${what} $(cat *.sh tests/open.sh | cksum)" >> "$OUT/ran"`;

/** The sealer writes $TESTS tests, each with a line of its own. The builder changes a line, and one of its tests. */
const AGENT = `cat > /dev/null
case $GATEHOUSE_STEP in
seal)
  { echo '${noted("sealed")}; answer=$(sh answer.sh)'
    seq $TESTS | sed 's/.*/[ $answer = 42 ] \\&\\& echo "ok - case_&" || echo "not ok - case_& # wanted(42) = $answer"/'
  } > tests/sealed.sh
  printf 'command: sh tests/sealed.sh\\ninterface: answer.sh\\ntests: [%s]\\n' "$(seq -s, -f case_%g $TESTS)" > suite.yaml ;;
build)
  echo "echo 42 # $GATEHOUSE_TURN" > answer.sh; echo "# $GATEHOUSE_TURN" >> tests/open.sh
  mkdir -p .gatehouse; printf '# Summary\\n\\nDone.\\n\\n# Tests\\n\\nAll.\\n' > .gatehouse/BUILD.md ;;
esac
`;

/** How often Express sets up and runs each check, and how its time grows with the sealed tests. */
export async function measure(): Promise<Figure[]> {
  const open = `${noted("tests")}; [ $(sh answer.sh) -gt 0 ] && echo "ok - answers"\n`;
  const scene = new Scene({ "answer.sh": "echo 1\n", "tests/open.sh": open });
  try {
    scene.allow("cksum");
    scene.write({ "agent.sh": AGENT }, scene.dir);
    const agents = { default: { kind: "command", command: ["sh", join(scene.dir, "agent.sh")] } };
    const workspace = { setup: 'echo setup >> "$OUT/ran"', test: "sh tests/open.sh" };
    scene.commit({ "gatehouse.yaml": JSON.stringify({ agents, workspace, pipeline: "express" }) });
    const express = (tests: number): number => {
      Object.assign(scene.env, { TESTS: String(tests) });
      return time([...BINARY, "run", "give the answer"], scene, 3);
    };
    const counted = (what: string): Figure => {
      const ran: string[] = scene.read("ran", scene.out).trim().split("\n");
      const checks = ran.filter((line) => line !== "setup");
      const twice = checks.length - new Set(checks).size;
      return {
        what,
        measured: `${ran.length - checks.length} set-ups, ${checks.length} test runs, ${twice} of them repeated`,
      };
    };
    express(5);
    const figures = [counted("Express without a cache")];
    time([...BINARY, "modify", "once more"], scene, 3);
    time([...BINARY, "approve", "--branch", "done"], scene, 0);
    figures.push(counted("after a Modify and Delivery"));
    const rejected = (tests: number) => (): number => {
      const elapsed = express(tests);
      time([...BINARY, "reject"], scene, 4);
      return elapsed;
    };
    const [many, few] = await medians(3, [rejected(5000), rejected(500)]);
    return [...figures, ratio("Express with 5,000 sealed tests", many, few, "500")];
  } finally {
    await scene.dispose();
  }
}
