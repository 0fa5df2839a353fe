import { testAgent } from "./scenarios.ts";

testAgent("claude");
