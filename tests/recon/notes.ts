const sections = (...titles) => titles.map((title) => `# ${title}\n\n- About ${title}.\n- More.\n`).join("\n");

/** What each step of recon must write, spelt out apart from the pipeline's own contracts. */
export const NOTES = {
  "1a": {
    "notes/target-profile.md": sections("Purpose", "Languages and frameworks", "Components", "Dependencies"),
    "notes/build-model.md": sections("Toolchain", "Build commands", "Generated and vendored code"),
    "notes/analysis-plan.yml": "units:\n  - path: .\n    language: python\n    build_mode: none\n",
  },
  "1b": {
    "notes/attack-surface.md": "# Entry points\n\n| entry point | location |\n|---|---|\n| upload | README.md:1 |\n",
    "notes/trust-boundaries.md": sections("Boundaries"),
    "notes/data-flow.md": sections("Flows"),
    "notes/threat-model.md": "---\ntarget: uploader\nstatus: draft\n---\n\n" +
      sections("Summary", "Scope", "System model", "Assets", "Attacker model", "Trust boundaries") + "\n" +
      sections("Existing controls", "Abuse paths", "Open questions"),
  },
  "1c": { "notes/sandbox-plan.md": sections("Environment", "Build", "Run", "Tests", "Isolation") },
};
