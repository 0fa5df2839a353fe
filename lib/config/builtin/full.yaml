# From a goal to a reviewed, tested commit, with a checkpoint after each phase but Hardening.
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
      # The sealer gets the PRD and never the architecture.
      - { id: seal, uses: seal, agent: sealer, inputs: [.gatehouse/PRD.md] }

  - id: build
    name: Build
    uses: build
    agent: builder
    inputs: [.gatehouse/PRD.md, .gatehouse/ARCH.md]
    # The architect lists tasks only if the work is large.
    tasks: .gatehouse/ARCH.md

  - { id: validate, name: Validate, uses: validate }
  - { id: harden, name: Hardening, uses: harden, recheck: true, checkpoint: false }
