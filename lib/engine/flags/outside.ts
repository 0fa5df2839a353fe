import { realpathSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { listFolder } from "../../contracts/glob.ts";
import type { Flag } from "../../evidence/evidence.ts";
import * as outside from "../../evidence/flags/outside.ts";
import { outcomeOf, type Tally } from "../../evidence/runners/tally.ts";
import { filesIn } from "../../git/contents.ts";
import { clearPath, statOf } from "../../system/files.ts";
import { inCopy } from "../setup.ts";
import { runShell } from "../shell.ts";
import type { Subject } from "./subject.ts";
import { remembered, testIn } from "./test_runs.ts";

/** No language can load this. */
const UNLOADABLE = ") this file must not be loaded (\n";

/**
 * A flag if the tests load the person's checkout. A route that leads there is only a suspicion, since the run's files may
 * come first. It is confirmed if the tests go just the same in a checkout whose source cannot be loaded.
 */
export async function testsLoadOutside(subject: Subject): Promise<Flag[]> {
  const { run, from, files, isTest, tested } = subject;
  if (!tested || (outcomeOf(tested.tally) !== "uncounted" && tested.tally.passed === 0)) return [];
  const code = files.map(({ path }) => path).filter((path) => outside.isCode(path) && !isTest(path));
  if (code.length === 0) return [];
  const extensions = [...new Set(code.map((path) => extname(path)))].sort();
  const route = (await routesOf(subject, tested.command, extensions.includes(".py")))
    .find((route) => code.some((path) => outside.leadsTo(route, path)));
  if (!route) return [];
  const inputs = ["outside", from, tested, route, extensions, run.state.sandboxed];
  const { passed, outcome } = await remembered(
    run,
    inputs,
    () => withoutSource(subject, tested.command, route, extensions),
  );
  return passed === tested.tally.passed && outcome === outcomeOf(tested.tally) ? [outside.outsideFlag(route)] : [];
}

async function routesOf({ run, step }: Subject, command: string, hasPython: boolean): Promise<outside.Route[]> {
  const { root } = run.state.repository;
  const probe = { command: outside.pythonProbe(command), checkout: run.worktree, secret: true };
  const searched = !hasPython ? "" : await remembered(run, ["probe", command], async () => {
    return (await runShell(run, { step, item: null }, probe)).output;
  });
  return [
    ...outside.routesInEnvironment(root, process.env),
    ...outside.routesInCommand(root, command, "the test command"),
    ...outside.routesAmong(root, searched.split("\n").flatMap(realPath), "an editable install"),
    ...outside.routesAmong(
      root,
      packagesIn(join(run.worktree.dir, "node_modules")).flatMap(realPath),
      "a linked package",
    ),
  ];
}

function packagesIn(folder: string): string[] {
  return listFolder(folder).flatMap(({ name }) =>
    name.startsWith("@") ? packagesIn(join(folder, name)) : join(folder, name)
  );
}

/** An editable install may name a module without its extension. */
function realPath(path: string): string[] {
  return [path, `${path}.py`].filter((path) => path.startsWith("/") && statOf(path)).map((path) => realpathSync(path));
}

function withoutSource(subject: Subject, command: string, route: outside.Route, extensions: string[]): Promise<Tally> {
  const { run, step, to, isTest } = subject;
  run.notice("info", `Checking which code the tests load, since ${route.through} leads to your checkout.`);
  return inCopy(run, step, to, async (copy) => {
    for (const path of await filesIn(run.state.repository, to)) {
      const isSource = extensions.includes(extname(path)) && !isTest(path) && !command.includes(path);
      if (isSource && outside.leadsTo(route, path)) writeFileSync(clearPath(copy.dir, path), UNLOADABLE);
    }
    return (await testIn(run, step, command, copy)).tally;
  });
}
