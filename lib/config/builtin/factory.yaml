# Full, with more agents checking one another. With --skip-all it calls a person only when a gate is breached.
phases:
  - id: prd
    name: PRD
    agent: product
    prompt_file: prompts/prd.md
    artifacts:
      - path: .gatehouse/PRD.md
        headings: ["# Goal", "# User stories", "# Scope", "# Interface", "# Acceptance criteria", "# Open questions"]
    metrics:
      user stories: { path: .gatehouse/PRD.md, items_under: User stories }
      acceptance criteria: { path: .gatehouse/PRD.md, items_under: Acceptance criteria }
      open questions: { path: .gatehouse/PRD.md, items_under: Open questions }

  - id: design
    name: Architecture + Seal
    gates: { low_flags: { max: 0 } }
    steps:
      - id: arch
        agent: architect
        prompt_file: prompts/arch.md
        inputs: [.gatehouse/PRD.md]
        artifacts:
          - path: .gatehouse/ARCH.md
            headings: ["# Components", "# Data flow", "# Files", "# Risks"]
        metrics:
          components: { path: .gatehouse/ARCH.md, items_under: Components }
      # The sealers get the PRD and never the architecture.
      - { id: seal, uses: seal, agents: [sealer, sealer2], inputs: [.gatehouse/PRD.md] }
      - id: critic
        uses: review
        agent: reviewer
        prompt_file: prompts/critic.md
        inputs: [.gatehouse/PRD.md, .gatehouse/ARCH.md]
        on_fail: arch

  - { id: build, name: Build, uses: build, agents: [builder, builder2], inputs: [.gatehouse/PRD.md, .gatehouse/ARCH.md] }

  # Hardening comes before this checkpoint, so that the gates judge the finished work.
  - id: validate
    name: Validate + Harden
    gates: { gap_score: { max: 10 }, low_flags: { max: 0 } }
    steps:
      - { id: validate, uses: validate }
      - { id: harden, uses: harden, agents: [builder, builder2, expert], recheck: true }
      - id: security
        uses: review
        agent: reviewer
        prompt_file: prompts/security.md
        inputs: [.gatehouse/PRD.md]
        on_fail: build
