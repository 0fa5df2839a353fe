import { given } from "./scripted.ts";

/** A plan as OpenSpec writes it. Each task is to write the file `part-N.txt`. */
export function planOf(count) {
  const tasks = Array.from({ length: count }, (_, index) => index + 1)
    .map((n) => `## ${n}. Part ${n}\n\n- [ ] ${n}.1 Write part-${n}.txt\n- [ ] ${n}.2 Look at part-${n}.txt\n`);
  return ["# Tasks: Parts\n\nKeep each part short.\n", ...tasks].join("\n");
}

const VERBS = `
task=\${GATEHOUSE_TASK:-all}
cp "$OUT/prompt-$step-$turn" "$OUT/told-$step-$task-$reason"
[ $step != build ] || echo "$task $reason" >> "$OUT/built"
report() { put .gatehouse/BUILD.md "---\\ntest: sh test.sh\\ncommit: \${2:-Add part $task}\\n$1\\n---\\n# Summary\\n\\nWrote part $task.\\n\\n# Tests\\n\\nOne.\\n"; }
part() { put part-$task.txt "part $task\\n"; }
build() { part; report; }
seal() {
  put sealed/parts.sh 'echo run >> "$OUT/sealed-runs"; if [ -e part-1.txt ]; then echo "ok - first"; else echo "not ok - first"; fi\\n'
  put suite.yaml "command: sh sealed/parts.sh\\ntests: [first]\\ninterface: files\\n"
}
review() { put .gatehouse/REVIEW.json "{\\"findings\\":[],\\"missing\\":[$1]}"; }
once() { [ ! -e "$OUT/once-$1" ] && touch "$OUT/once-$1"; }
`;

/** The script of an agent that builds such plans. `cases` are `case` branches over "step-task-reason". */
export function partsScript(cases = "") {
  return `${VERBS}\ncase $step-$task-$reason in\n${cases}\n*) $step ;;\nesac\n`;
}

/** A project with `count` tasks in a committed `tasks.md`. Its tests fail while there is a file `broken`. */
export function givenPlan(scene, count, cases = "", config = {}) {
  scene.commit({ "tasks.md": planOf(count), "test.sh": '[ ! -e broken ] && echo "ok - whole"\n' });
  const pipeline = config.phases ? {} : { pipeline: "express" };
  given(scene, partsScript(cases), {
    ...pipeline,
    workspace: { test: "sh test.sh" },
    limits: { mutation: 0 },
    ...config,
  });
}

/** A pipeline that only builds `tasks.md`. */
export const ONLY_TASKS = { phases: [{ id: "build", uses: "build", tasks: "tasks.md", checkpoint: false }] };

/** The builder's turns so far, each as "task reason". */
export function built(scene) {
  return scene.read("built", scene.out).trim().split("\n");
}
