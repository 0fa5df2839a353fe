import { testAgent } from "./scenarios.ts";

testAgent("codex");
