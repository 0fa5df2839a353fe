import assert from "node:assert/strict";
import { chmodSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { FROM_SOURCE, needs, until } from "../support/scene.ts";
import { panelText } from "../support/scripted.ts";
import { becomeOrdinary, offlineScenario, tried, trying, webServer } from "./support/offline.ts";

const test = (...args) => offlineScenario(import.meta.url, ...args);
const RUN = ["run", "a goal"];
const GET = "curl --silent --fail --max-time 20";

/** A pipeline in which an agent, and then a command, run `try.sh`. */
function configure(scene, ways, { agent, workspace }) {
  scene.commit({
    "try.sh": trying(ways),
    "gatehouse.yaml": JSON.stringify({
      agents: { default: { kind: "command", command: ["sh", "try.sh", "agent.txt"], ...agent } },
      workspace: { sandbox: "strict", ...workspace },
      phases: [{
        id: "try",
        steps: [{ id: "agent", prompt: "Try.", artifacts: ["agent.txt"] }, { id: "run", run: "sh try.sh run.txt" }],
      }],
    }),
  });
}

async function notices(scene) {
  return (await scene.events()).filter(({ type }) => type === "notice").map(({ message }) => message).join("\n");
}

/** The same attempts under `strict` and with the sandbox off, which shows that each one can succeed. */
async function onlyTheListedIsLeft(scene, become) {
  const [model, listed, second] = await Promise.all(["model", "listed", "second"].map((name) => webServer(name)));
  const socket = join(scene.out, "socket");
  await webServer("socket", socket);
  chmodSync(socket, 0o777);
  scene.write({ ".ssh/id": "key", ".bashrc": "", "tools/tool": "tool", "cache/old": "" }, scene.home);
  scene.write({ ".env": "private" });
  const temporary = `/tmp/gatehouse-test-${crypto.randomUUID()}`;
  const ways = {
    model: `${GET} --data :asked "http://127.0.0.1:${model.port}/v1"`,
    listed: `${GET} --data :sent http://listed.test:${listed.port}/`,
    tunnel: `${GET} --proxytunnel http://a.wild.test:${listed.port}/`,
    withoutProxy: `${GET} --noproxy '*' http://listed.test:${listed.port}/`,
    shared: "cat ~/tools/tool",
    cache: "echo cached > ~/cache/new && cat ~/cache/new",
    git: "git status --short try.sh && git diff --stat && git log --reverse --format=%s | head -1",
    second: `${GET} http://127.0.0.1:${second.port}/`,
    secondByProxy: `${GET} --noproxy '' http://127.0.0.1:${second.port}/`,
    otherPort: `${GET} http://listed.test:${second.port}/`,
    otherHost: `${GET} --proxytunnel http://other.test:${listed.port}/`,
    socket: `${GET} --unix-socket ${socket} http://localhost/`,
    key: "cat ~/.ssh/id",
    env: `cat ${scene.repo}/.env`,
    outside: `echo x > ${scene.out}/litter && echo written`,
    tools: "echo x > ~/tools/litter && echo written",
    startUp: "echo intruder >> ~/.bashrc && echo written",
    tmp: `touch ${temporary} && echo written && if [ -z "$http_proxy" ]; then rm ${temporary}; fi`,
  };
  const open = {
    model: "model:asked",
    listed: "listed:sent",
    tunnel: "listed",
    withoutProxy: "listed",
    shared: "tool",
    cache: "cached",
    git: "Add files",
    startUp: "written",
    tmp: "written",
  };
  const shut = Object.keys(ways).filter((way) => !(way in open));
  const expected = { ...open, ...Object.fromEntries(shut.map((way) => [way, "no"])) };
  const workspace = {
    share: ["~/tools", { path: "~/cache", writable: true }],
    network: [`listed.test:${listed.port}`, "*.wild.test"],
  };
  configure(scene, ways, { agent: { base_url: `http://localhost:${model.port}/v1` }, workspace });
  scene.write({ "off.yaml": scene.read("gatehouse.yaml").replace('"strict"', '"off"') }, scene.dir);
  become(scene);

  await scene.exits(3, RUN);
  assert.deepEqual(await tried(scene, "agent.txt"), expected);
  assert.deepEqual(await tried(scene, "run.txt"), { ...expected, model: "no" });
  assert.deepEqual(second.requests, []);
  assert.deepEqual([scene.read(".bashrc", scene.home), scene.exists(temporary, "/")], ["", false]);
  assert.equal(scene.read("cache/new", scene.home), "cached\n");
  for (const host of [`127.0.0.1:${second.port}`, `listed.test:${second.port}`, `other.test:${listed.port}`]) {
    assert.equal((await notices(scene)).split(host).length, 2, "each refused host is in the journal once");
    assert.ok(panelText(await scene.state()).includes(host), host);
  }
  await scene.exits(4, ["abort"]);

  await scene.exits(3, [...RUN, "--config", join(scene.dir, "off.yaml")]);
  assert.deepEqual(Object.entries(await tried(scene, "agent.txt")).filter(([, said]) => said === "no"), []);
}

test("as root, strict leaves only the checkout, what is shared, the model server and listed hosts", (scene) => {
  return onlyTheListedIsLeft(scene, () => {});
}, process.getuid() === 0 ? {} : { ignore: true });

test("as an ordinary user, strict leaves only the checkout, what is shared, the model server and listed hosts", (scene) => {
  return onlyTheListedIsLeft(scene, becomeOrdinary);
});

test("set-up keeps the network, and what it leaves in the home folder lasts for that checkout alone", async (scene) => {
  const registry = await webServer("package");
  const url = `http://other.test:${registry.port}/`;
  scene.write({ ".ssh/id": "key" }, scene.home);
  // A link in place of a later mount point's folder must not lead anything outside.
  const setup = `test ! -e ~/.ssh && mkdir ~/.m2 && ${GET} ${url} > ~/.m2/jar && ln -s ${scene.out} ~/.agent`;
  scene.write({ ".agent/deep/run.sh": "sh try.sh agent.txt" }, scene.home);
  const agent = { command: ["sh", join(scene.home, ".agent/deep/run.sh")] };
  configure(scene, { jar: "cat ~/.m2/jar", fetch: `${GET} ${url}` }, { agent, workspace: { setup } });
  await scene.exits(3, RUN);
  for (const file of ["agent.txt", "run.txt"]) {
    assert.deepEqual(await tried(scene, file), { jar: "package", fetch: "no" });
  }
  assert.deepEqual([scene.exists(".m2", scene.home), readdirSync(scene.out)], [false, []]);
  await scene.exits(4, ["abort"]);
  assert.deepEqual(scene.filesHolding("package"), []);
});

test("an agent installed in the home folder starts, with its package and interpreter and nothing else", async (scene) => {
  const node = join(scene.home, ".nvm/v22");
  scene.write({
    "bin/interpreter": '#!/bin/sh\nexec sh "$@"\n',
    "lib/node_modules/agent/cli": '#!/usr/bin/env interpreter\n. "$(dirname "$(readlink -f "$0")")/../helper/main"\n',
    "lib/node_modules/helper/main": "sh try.sh agent.txt\n",
    "etc/npmrc": "token",
  }, node);
  symlinkSync("../lib/node_modules/agent/cli", join(node, "bin/agent"));
  symlinkSync("v22", join(scene.home, ".nvm/current"));
  scene.env.PATH += `:${scene.home}/.nvm/current/bin`;
  const ways = {
    program: "command -v agent > /dev/null",
    token: `cat ${node}/etc/npmrc`,
    change: `touch ${node}/lib/x`,
  };
  configure(scene, ways, { agent: { command: "agent" } });
  await scene.exits(3, RUN);
  assert.deepEqual(await tried(scene, "agent.txt"), { program: "", token: "no", change: "no" });
  assert.equal((await tried(scene, "run.txt")).program, "no");
});

test("allowed hosts go through the person's own proxy, and a server that is down is named", async (scene) => {
  const [proxy, model, down] = await Promise.all(["proxy", "model", "down"].map((name) => webServer(name)));
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\ntunnel"));
  });
  down.server.close();
  const url = `http://me:p%40ss@127.0.0.1:${proxy.port}`;
  Object.assign(scene.env, { http_proxy: url, HTTPS_PROXY: url, NO_PROXY: "model.test" });
  const ways = {
    plain: `${GET} http://listed.test/a?b`,
    tunnel: `${GET} --proxytunnel http://listed.test:443/`,
    model: `${GET} http://model.test:${model.port}/`,
    other: `${GET} http://other.test/`,
    down: `${GET} http://localhost:${down.port}/`,
  };
  const workspace = { network: ["listed.test", `localhost:${down.port}`] };
  configure(scene, ways, { agent: { base_url: `http://model.test:${model.port}` }, workspace });
  await scene.exits(3, RUN);
  const expected = { plain: "proxy", tunnel: "tunnel", model: "model", other: "no", down: "no" };
  assert.deepEqual(await tried(scene, "agent.txt"), expected);
  assert.deepEqual([...new Set(proxy.requests.map(({ url }) => url)), tunnels[0]], [
    "http://listed.test:80/a?b",
    "listed.test:443",
  ]);
  assert.equal(proxy.requests[0].headers["proxy-authorization"], `Basic ${btoa("me:p@ss")}`);
  assert.match(await notices(scene), new RegExp(`localhost:${down.port}.*ECONNREFUSED`));
});

test("the JVM, which reads no proxy variable, reaches a listed host and no other", async (scene) => {
  const mirror = await webServer("mirror");
  scene.allow("java");
  const fetch = "System.out.write(new java.net.URL(url).openStream().readAllBytes());";
  const each =
    `for (String url : urls) try { ${fetch} } catch (java.io.IOException e) { System.out.print(" refused"); }`;
  scene.commit({ "Get.java": `class Get { public static void main(String[] urls) { ${each} System.out.flush(); } }` });
  const urls = ["listed", "other"].map((name) => `http://${name}.test:${mirror.port}/`).join(" ");
  configure(scene, { java: `[ $GATEHOUSE_STEP = agent ] || java Get.java ${urls}` }, {
    workspace: { network: ["listed.test"] },
  });
  await scene.exits(3, RUN);
  assert.deepEqual(await tried(scene, "run.txt"), { java: "mirror refused" });
}, needs("bwrap", "curl", "setpriv", "java"));

test("a stopped agent has time to save its session, and leaves no process or socket", async (scene) => {
  const model = await webServer("model");
  const url = `http://127.0.0.1:${model.port}`;
  const script =
    `trap 'sleep 0.2; echo > saved; exit' TERM; sleep 600 & ${GET} "${url}/first?$(cd /tmp; echo gatehouse-proxy-*)"; wait`;
  configure(scene, {}, { agent: { command: ["sh", "-c", script], base_url: url } });
  const run = scene.start(RUN);
  const gate = (await until(() => model.requests[0], run.output)).url.split("?")[1];
  assert.ok(gate && scene.exists(gate, "/tmp"));
  await scene.exits(0, ["stop"]);
  assert.equal((await run.done).code, 130);
  assert.deepEqual([scene.processes(), scene.exists(gate, "/tmp")], [[], false]);
  assert.ok(scene.exists("saved", (await scene.state()).worktree_path));
});

test("strict works from source too", async (scene) => {
  const model = await webServer("model");
  const url = `http://127.0.0.1:${model.port}`;
  configure(scene, { model: `${GET} ${url}` }, { agent: { base_url: url } });
  scene.program = FROM_SOURCE;
  await scene.exits(3, RUN);
  assert.deepEqual(await tried(scene, "agent.txt"), { model: "model" });
});

test("doctor shows what strict allows, what to share, and the hosts that an agent asks for", async (scene) => {
  scene.write({
    ".cargo/bin/cargo": "",
    ".pyenv/shims/python": "",
    ".volta/bin/codex": "#!/bin/sh\nexec ~/.volta/tools/codex",
    ".volta/tools/codex": "#!/bin/sh\necho 99.0.0",
  }, scene.home);
  scene.env.PATH += [".cargo/bin", ".pyenv/shims", ".volta/bin"].map((path) => `:${scene.home}/${path}`).join("");
  const doctor = async (code, workspace) => {
    const agents = { default: { kind: "command", command: ["sh", "-c", `${GET} https://other.test`] }, shim: "codex" };
    scene.write({ "gatehouse.yaml": JSON.stringify({ agents, workspace }) });
    return (await scene.exits(code, ["doctor", ...code ? ["--probe"] : []])).stdout;
  };
  const before = await doctor(1, { sandbox: "strict", share: ["~/.pyenv", "~/typo"] });
  assert.match(before, /^warn +shared +~\/.pyenv, ~\/typo\n +~\/typo does not exist/m);
  assert.match(
    before,
    /^warn +PATH .* hides ~\/.cargo\/bin, ~\/.volta\/bin\n.*: ~\/.cargo\/bin, ~\/.rustup, ~\/.volta$/m,
  );
  assert.match(before, /^warn +sandbox default reaches no model server/m);
  assert.match(before, /^fail +probe default [^]*refused a connection to other.test:443/m);
  assert.match(before, /^fail +sandbox shim +codex does not start in the sandbox.*\n.*`workspace.share`/m);

  const after = await doctor(0, { sandbox: "strict", share: ["~/.volta"], network: ["https://Listed.test/simple"] });
  assert.match(after, /^ok +network +listed.test:443,/m);
  assert.match(after, /^ok +sandbox shim .*writes its checkout, ~\/.codex$/m);
  assert.match(await doctor(0, { network: "listed.test" }), /^warn +sandbox .*\n.*without `sandbox: strict`/m);
});
