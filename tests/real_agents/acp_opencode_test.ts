import { testAgent } from "./scenarios.ts";

testAgent("opencode over acp");
