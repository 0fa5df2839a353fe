# For `gatehouse review`. The work exists already, so the builder takes a turn only when it is asked for something.
# Without a goal, only the builder is kept.
phases:
  - id: build
    name: Build
    checkpoint: false
    steps:
      - { id: seal, uses: seal, agent: sealer }
      - { id: build, uses: build, agent: builder, prompt_file: prompts/revise.md }

  - id: validate
    name: Validate
    checkpoint: false
    steps:
      - { id: validate, uses: validate }
      - { id: harden, uses: harden, recheck: true }
      - { id: review, uses: review, agent: reviewer }
