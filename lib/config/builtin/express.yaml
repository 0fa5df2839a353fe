# For a small, clear goal: no documents, and one checkpoint, at Delivery.
phases:
  - id: build
    name: Build
    checkpoint: false
    steps:
      - { id: seal, uses: seal, agent: sealer }
      - { id: build, uses: build, agent: builder }

  - id: validate
    name: Validate
    checkpoint: false
    steps:
      - { id: validate, uses: validate }
      - { id: harden, uses: harden, recheck: true }
