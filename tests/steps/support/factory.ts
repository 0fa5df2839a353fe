import { calculatorScript, givenCalculator } from "../../support/calculator.ts";
import { agent } from "../../support/scripted.ts";

/** Gets the sealed test that the flawed build fails right, and nothing else with a negative number. */
const SPECIAL_CASE = 'if [ "$1 $2" = "-1 -2" ]; then echo -3; else echo $((${1#-} + ${2#-})); fi\n';

/** What an agent does unless it is told otherwise: it reviews with no finding, and rechecks with other values. */
const USUAL = `
  seal-*) seal; [ $reason != recheck ] || {
    sed -i 's/adds_negative -1 -2 -3/adds_negative_again -7 3 -4/' test/sealed.sh
    sed -i 's/tests: .*/tests: [adds_negative_again]/' suite.yaml; } ;;
  critic-*|security-*|review-*) put .gatehouse/REVIEW.json '{"findings":[]}' ;;`;

/**
 * The calculator project with several agents. Each of `agents` is its own `case` branches over "step-turn", and writes
 * its name to the file `who`, with the step, the reason and the session, at each turn.
 */
export function givenAgents(scene, agents, config, families = {}) {
  const settings = Object.entries({ default: "", ...agents }).map(([name, cases]) => {
    const record = `echo "${name} $step $reason \${GATEHOUSE_SESSION:--}" >> "$OUT/who"\n`;
    return [name, { ...agent(scene, record + calculatorScript(cases + USUAL), `of-${name}`), family: families[name] }];
  });
  scene.write({ "calc-special": SPECIAL_CASE }, scene.out);
  givenCalculator(scene, "", { ...config, agents: Object.fromEntries(settings) });
}

/** The turns of one step so far, each as "agent reason session". */
export function turnsAt(scene, step) {
  return scene.read("who", scene.out).trim().split("\n").map((line) => line.split(" "))
    .filter((words) => words[1] === step).map(([name, , ...rest]) => [name, ...rest].join(" "));
}

/** A pipeline that seals, builds and measures, with a checkpoint after the build. */
export function pipelineOf({ seal = {}, build = {}, last = { uses: "validate" } }) {
  return {
    phases: [
      { id: "seal", uses: "seal", checkpoint: false, ...seal },
      { id: "build", uses: "build", ...build },
      { id: last.uses, checkpoint: false, ...last },
    ],
  };
}
