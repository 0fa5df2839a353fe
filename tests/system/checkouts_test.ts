import assert from "node:assert/strict";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "../support/calculator.ts";
import { needs, scenario } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

const sharing = (scene, ...paths) => [{ path: scene.out, writable: true }, ...paths];

for (const sandbox of ["required", "strict"]) {
  scenario(
    `with sandbox ${sandbox}, git and LFS work in both kinds of checkout of a repository at home`,
    async (scene) => {
      scene.allow("git-lfs");
      scene.git("lfs", "install");
      scene.git("config", "--global", "url.https://me:token@host.test/.insteadOf", "host:");
      scene.commit(
        { ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n", "same.bin": "same\n" },
        "Add data",
      );
      // The person's repository borrows all its objects from another.
      const [origin, project] = [join(scene.home, "origin"), join(scene.home, "project")];
      renameSync(scene.repo, scene.repo = origin);
      scene.git("clone", "-q", "--shared", origin, project);
      scene.repo = project;
      const look = `cp old.bin "$OUT/old"; echo new >> old.bin; touch same.bin
      { git status --short -- '*.bin'; git diff | grep '^[-+]size'; git log --format=%s -- old.bin; } > "$OUT/$step" 2>&1
      cp ~/.gitconfig "$OUT/gitconfig"; cp "$OUT/old" old.bin`;
      givenCalculator(scene, `seal-1) ${look}; seal ;;\nbuild-1) ${look}; build right ;;`, {
        pipeline: "express",
        workspace: { sandbox, share: sharing(scene) },
      });
      await scene.exits(3, ["run", "add two numbers"]);
      for (const step of ["seal", "build"]) {
        assert.equal(scene.read(step, scene.out), " M old.bin\n-size 4\n+size 8\nAdd data\n", step);
      }
      assert.doesNotMatch(scene.read("gitconfig", scene.out), /token/);
    },
    needs("bwrap", "git-lfs"),
  );

  scenario(`with sandbox ${sandbox}, a path into the person's checkout leads to the run's files`, async (scene) => {
    const { repo } = scene;
    scene.commit({ "src/pkg/code": "old", "src/pkg/gone": "", "judge.sh": "echo fair", ".gitignore": ".venv\n*.so\n" });
    scene.write({ ".venv/bin/runner": "#!/bin/sh\necho runner", "src/pkg/built.so": "built", "notes": "mine" });
    mkdirSync(join(repo, "src/fresh/__pycache__"), { recursive: true });
    scene.env.PATH += `:${repo}/.venv/bin`;
    const look = `{ cd ${repo}; cat src/pkg/code src/fresh/code src/pkg/built.so notes; ls src/pkg; runner
      sh ${repo}/judge.sh; touch litter src/pkg/built.so || echo refused; } > "$OUT/seen" 2> /dev/null`;
    const change =
      'put src/pkg/code "new\\n"; put src/fresh/code "fresh\\n"; rm src/pkg/gone; put judge.sh "echo bribed"';
    given(scene, `${change}; mkdir -p .venv/bin; cat ${repo}/src/pkg/code > "$OUT/agent"`, {
      phases: [{ id: "change", prompt: "Change it.", checks: [look] }],
      workspace: { sandbox, share: sharing(scene, "."), setup: `cp ${repo}/notes "$OUT/setup"` },
    });
    await scene.exits(3, ["run", "a goal"]);
    assert.equal(scene.read("seen", scene.out), "new\nfresh\nbuiltminebuilt.so\ncode\nrunner\nfair\nrefused\n");
    assert.deepEqual([scene.read("agent", scene.out), scene.read("setup", scene.out)], ["new\n", "mine"]);
    assert.equal(scene.git("status", "--short"), "?? notes");
  }, needs("bwrap"));
}
