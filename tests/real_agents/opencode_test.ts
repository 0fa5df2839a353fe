import { testAgent } from "./scenarios.ts";

testAgent("opencode");
