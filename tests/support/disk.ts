import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Scene, until } from "./scene.ts";

/** Test options that skip a test where no ext4 image can be mounted, which needs root and a loop device. */
export const MOUNTS = { ignore: process.getuid() !== 0 || spawnSync("losetup", ["--find"]).status !== 0 };

/** A scene on a small ext4 disk of its own, whose power can be cut. */
export class Disk {
  #top = mkdtempSync(join(tmpdir(), "gatehouse-disk-"));
  #image = join(this.#top, "image");
  mount = join(this.#top, "mount");

  constructor(size = "64M") {
    mkdirSync(this.mount);
    execFileSync("truncate", ["-s", size, this.#image]);
    execFileSync("mkfs.ext4", ["-qF", "-m0", this.#image]);
    execFileSync("mount", ["-o", "loop", this.#image, this.mount]);
    this.scene = new Scene(undefined, this.mount);
  }

  /** Puts everything on the disk. */
  sync() {
    execFileSync("sync", ["-f", this.mount]);
  }

  /** Ends the scene's processes, and keeps only what had reached the disk. */
  async cutPower() {
    await until(() => this.scene.pids().filter((pid) => spawnSync("kill", ["-KILL", pid])).length === 0);
    copyFileSync(this.#image, `${this.#image}.cut`);
    await this.#unmount();
    renameSync(`${this.#image}.cut`, this.#image);
    execFileSync("mount", ["-o", "loop", this.#image, this.mount]);
  }

  async dispose() {
    await this.scene.dispose();
    await this.#unmount();
    rmSync(this.#top, { recursive: true });
  }

  #unmount() {
    return until(() => spawnSync("umount", [this.mount]).status === 0, "the disk to be free");
  }
}

/** A test that gets a new disk, which is removed afterwards. */
export function onDisk(name, body) {
  Deno.test(name, MOUNTS, async () => {
    const disk = new Disk();
    await body(disk.scene, disk).finally(() => disk.dispose());
  });
}
