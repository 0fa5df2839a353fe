import { testAgent } from "./scenarios.ts";

testAgent("copilot");
