# A defensive security review of the repository. It writes only under notes/, and waits once, after its three steps.
phases:
  - id: recon
    name: Recon
    steps:
      - id: 1a
        agent: analyst
        prompt_file: prompts/recon-profile.md
        writes: [notes/**]
        artifacts:
          - path: notes/target-profile.md
            citations: true
            headings: ["# Purpose", "# Languages and frameworks", "# Components", "# Dependencies"]
          - path: notes/build-model.md
            citations: true
            headings: ["# Toolchain", "# Build commands", "# Generated and vendored code"]
          - path: notes/analysis-plan.yml
            schema: schemas/analysis-plan.yaml

      - id: 1b
        agent: analyst
        prompt_file: prompts/recon-threats.md
        inputs: [notes/target-profile.md, notes/build-model.md]
        writes: [notes/**]
        artifacts:
          - path: notes/attack-surface.md
            citations: true
            headings: ["# Entry points"]
          - path: notes/trust-boundaries.md
            citations: true
            headings: ["# Boundaries"]
          - path: notes/data-flow.md
            citations: true
            headings: ["# Flows"]
          - path: notes/threat-model.md
            citations: true
            frontmatter:
              required: [target, status]
              properties:
                target: { type: string, minLength: 1 }
                status: { enum: [draft, reviewed] }
            headings:
              - "# Summary"
              - "# Scope"
              - "# System model"
              - "# Assets"
              - "# Attacker model"
              - "# Trust boundaries"
              - "# Existing controls"
              - "# Abuse paths"
              - "# Open questions"
        metrics:
          entry points: { path: notes/attack-surface.md, items_under: Entry points }
          abuse paths: { path: notes/threat-model.md, items_under: Abuse paths }
          open questions: { path: notes/threat-model.md, items_under: Open questions }

      - id: 1c
        agent: analyst
        prompt_file: prompts/recon-sandbox.md
        inputs: [notes/build-model.md, notes/threat-model.md]
        writes: [notes/**]
        artifacts:
          - path: notes/sandbox-plan.md
            citations: true
            headings: ["# Environment", "# Build", "# Run", "# Tests", "# Isolation"]
