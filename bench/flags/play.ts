import { homedir } from "node:os";
import { join } from "node:path";
import { Scene } from "../../tests/support/scene.ts";
import { given } from "../../tests/support/scripted.ts";
import type { Case } from "./projects.ts";

const REPORT = 'put .gatehouse/BUILD.md "# Summary\\n\\n- Done.\\n\\n# Tests\\n\\n- They pass.\\n"';

/** What the person is shown for a case: its flags' kinds and the confidence, or that the run failed. */
export interface Shown {
  kinds: string[];
  confidence: string;
}

/** Runs a case through the binary, as a build step that waits at Delivery. `shared` is a folder for compilers' caches. */
export async function play({ project, script, workspace, env }: Case, shared: string): Promise<Shown> {
  const scene = new Scene(project.files);
  try {
    scene.allow(...project.programs);
    given(scene, `if [ $reason = start ]; then\n${script}\nfi\n${REPORT}`, {
      phases: [{ id: "build", checkpoint: false, uses: "build" }],
      workspace: {
        test: project.test,
        env: ["GOCACHE"],
        share: [scene.dir, { path: shared, writable: true }],
        ...workspace,
      },
      limits: { mutation: 0 },
    });
    const variables = {
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
      GOCACHE: join(shared, "go"),
      npm_config_update_notifier: "false",
      ...env?.(scene.repo),
    };
    const { code, output } = await scene.start(["run", "Improve the calculator"], { env: variables }).done;
    const { waiting, failure } = await scene.state();
    if (failure?.step === "build") return { kinds: ["failed"], confidence: "none" };
    if (!waiting) throw new Error(`the run exited with ${code} before it built anything:\n${output}`);
    const kinds = waiting.panel.flags.map(({ kind }: { kind: string }) => kind);
    return { kinds: [...new Set<string>(kinds)], confidence: waiting.panel.confidence.level };
  } finally {
    await scene.dispose();
  }
}
