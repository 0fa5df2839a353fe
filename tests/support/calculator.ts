import { given } from "./scripted.ts";

/** Stands in every line of sealed source that holds a test, and nowhere else. */
export const SECRET = "canary7f3a";

const SEALED = `${SECRET}() {
  found=$(sh calc.sh $2 $3 2>&1) # ${SECRET}
  if [ "$found" = "$4" ]; then echo "ok - $1"; else echo "not ok - $1"; echo "# wanted $4, found $found"; fi # ${SECRET}
}
${SECRET} adds_small 1 2 3

${SECRET} adds_large 20 22 42

${SECRET} adds_negative -1 -2 NEGATIVE

${SECRET} adds_zero 0 0 0
`;

/** Implementations of `calc.sh`, by how many of the four sealed tests they fail. Each passes the project test, 1 + 2. */
const CALC = {
  right: "echo $(($1 + $2))",
  flawed: "echo $((${1#-} + ${2#-}))",
  worse: "echo 3",
  broken: "echo nothing",
};

const VERBS = `
calc() { cp "$OUT/calc-$1" calc.sh; }
sections() { file=$1; shift; put "$file" "$(printf '# %s\\n\\n- item\\n\\n' "$@")\\n"; }
prd() { sections .gatehouse/PRD.md Goal "User stories" Scope Interface "Acceptance criteria" "Open questions"; }
arch() { sections .gatehouse/ARCH.md Components "Data flow" Files Risks; echo architecture-only >> .gatehouse/ARCH.md; }
seal() {
  mkdir -p test; sed "s/NEGATIVE/\${1:--3}/" "$OUT/sealed" > test/sealed.sh; cat test/sealed.sh
  put suite.yaml "command: sh test/sealed.sh\\ntests: [adds_small, adds_large, adds_negative, adds_zero]\\ninterface: sh calc.sh A B\\n"
}
report() { put .gatehouse/BUILD.md "---\\ntest: \${1:-sh open.sh}\\n---\\n# Summary\\n\\nDone.\\n\\n# Tests\\n\\nOne.\\n"; }
build() { calc "\${1:-flawed}"; put open.sh '[ "$(sh calc.sh 1 2)" = 3 ] && echo "ok - adds"\\n'; report; }
recheck() { sed "s/-1 -2 NEGATIVE/-4 -5 -9/" "$OUT/sealed" > test/sealed.sh; }
harden() { calc right; }
wrong_prd() { prd; sed 's/^# Scope/#&/' .gatehouse/PRD.md > draft; mv draft .gatehouse/PRD.md; }
revised_prd() { prd; echo "- revised" >> .gatehouse/PRD.md; }
# Runs a verb that writes one file, and moves the file into place whole: a kill leaves all of it or none.
aside() {
  draft=.gatehouse/draft-$step; rm -rf $draft; mkdir -p $draft; (cd $draft && "$@")
  file=$(cd $draft && find . -type f); mv $draft/$file $file; rm -rf $draft
}
`;

/**
 * A project in which a built-in pipeline adds `calc.sh`. By default the first build fails one sealed test of four, and
 * hardening fixes it. `cases` are `case` branches over "step-turn" that replace a step's usual verb.
 */
export function givenCalculator(scene, cases = "", config = {}) {
  const variants = Object.entries(CALC).map(([name, text]) => [`calc-${name}`, text + "\n"]);
  scene.write({ sealed: SEALED, ...Object.fromEntries(variants) }, scene.out);
  given(scene, calculatorScript(cases), { ...(config.phases ? {} : { pipeline: "full" }), ...config });
}

/** The script of the calculator's agent. */
export function calculatorScript(cases = "") {
  return `${VERBS}\ncase $step-$turn in\n${cases}\n*) $step; [ $reason != recheck ] || recheck ;;\nesac\n`;
}
