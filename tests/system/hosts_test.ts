import assert from "node:assert/strict";
import { allows, hostText, parseHost } from "../../lib/system/sandbox/hosts.ts";
import { proxyFor } from "../../lib/system/sandbox/proxy.ts";

Deno.test("a host is read as people write it, and anything else is refused", () => {
  const spellings = {
    " PyPI.org. ": "pypi.org",
    "pypi.org:80": "pypi.org:80",
    "https://pypi.org/simple/": "pypi.org:443",
    "http://me:secret@gpu_box:8000/v1": "gpu_box:8000",
    "postgres://db.internal:5432/app": "db.internal:5432",
    "*.example.com:8443": "*.example.com:8443",
    "bücher.example": "xn--bcher-kva.example",
    "[0:0:0:0:0:0:0:1]:8080": "[::1]:8080",
    "127.1:8080": "127.0.0.1:8080",
  };
  for (const [written, meant] of Object.entries(spellings)) assert.equal(hostText(parseHost(written)), meant);
  const wrong = [
    "",
    "*",
    "a.*.com",
    "a.com, b.com",
    "a.com b.com",
    "a.com:0",
    "a.com:70000",
    "10.0.0.0/8",
    "a\x1b.com",
  ];
  for (const written of [...wrong, "a".repeat(300)]) assert.equal(parseHost(written), null, written);
});

Deno.test("a listed host allows itself, and nothing that only resembles it", () => {
  const listed = ["pypi.org", "db.internal:5432", "*.example.com"].map(parseHost);
  const allowed = ["pypi.org:443", "PYPI.org.:22", "db.internal:5432", "a.b.example.com:80"];
  const refused = ["a.pypi.org:443", "pypi.org.test:443", "db.internal:22", "example.com:80", "badexample.com:80"];
  assert.deepEqual([...allowed, ...refused].filter((host) => allows(listed, parseHost(host))), allowed);
});

Deno.test("the person's proxy is used for all but loopback and what NO_PROXY names", () => {
  const env = { HTTPS_PROXY: "proxy.test:3128", NO_PROXY: ".corp.test, gpu:8000" };
  const names = ["pypi.org", "notcorp.test", "corp.test", "a.corp.test", "gpu", "localhost"];
  assert.deepEqual(names.filter((name) => proxyFor(name, true, env)?.port === "3128"), ["pypi.org", "notcorp.test"]);
  assert.equal(proxyFor("pypi.org", false, env), null);

  env.NO_PROXY = "10.0.0.0/8,192.168.1.7:8000, fd00::/8,[2001:db8::1]:80,172.16.0.0/99,172.17.0.0/";
  const direct = ["10.200.3.4", "192.168.1.7", "[fd12::5]", "[2001:db8::1]"];
  const others = ["11.0.0.1", "192.168.1.70", "[fe80::1]", "172.16.0.1", "172.17.0.1", "10.example"];
  assert.deepEqual([...direct, ...others].filter((name) => proxyFor(name, true, env) === null), direct);
});
