import { testAgent } from "./scenarios.ts";

testAgent("gemini over acp");
