# For refactors, documents and small fixes: build, have it reviewed, and wait only at Delivery.
phases:
  - id: build
    name: Build
    checkpoint: false
    steps:
      - { id: build, uses: build, agent: builder }
      - { id: review, uses: review, agent: reviewer, on_fail: build }
