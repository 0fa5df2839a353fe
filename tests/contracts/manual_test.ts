import assert from "node:assert/strict";
import { validateArtifacts } from "../../lib/contracts/validate.ts";
import { load } from "../config/support/project.ts";
import { yamlBlocks } from "../support/docs.ts";
import { inFolder } from "./support/folder.ts";

/** Applies the manual's example with this id to `sound`, and then to each damaged copy, which must break its rule. */
function assertExample(id, path, sound, damages) {
  const example = yamlBlocks("docs/reference/contracts.md").find((block) => block.includes(`- id: ${id}\n`));
  const { artifacts } = load(example).pipeline.phases[0].steps[0].contract;
  const rules = (text) =>
    inFolder({ [path]: text }, (root) => validateArtifacts(root, artifacts, null).findings.map(({ rule }) => rule));
  assert.deepEqual(rules(sound), []);
  for (const [from, to, rule] of damages) assert.deepEqual(rules(sound.replace(from, to)), [rule], `${from} to ${to}`);
}

Deno.test("the manual's OpenSpec contract accepts a specification and refuses damaged ones", () => {
  const sound = `# Export Specification

## Purpose
Let a person take their orders elsewhere.

## Requirements
### Requirement: CSV export
See ticket #4.
The system SHALL export orders as CSV.

#### Scenario: No orders
- **WHEN** there are none
- **THEN** it MUST write only the header

### Requirement: Quoting

Commas MUST be quoted.

#### Scenario: A comma in a name
- **WHEN** a name has a comma
`;
  assertExample("openspec", "openspec/specs/export/spec.md", sound, [
    ["## Purpose", "## Overview", "heading-missing"],
    [/Let a person.*/, "", "section-empty"],
    [/### Requirement[^]*/, "To follow.", "heading-missing"],
    ["SHALL export", "exports", "section-content"],
    ["#### Scenario: No orders", "**Scenario: No orders**", "heading-missing"],
    ["#### Scenario: A comma", "### Scenario: A comma", "heading-level"],
    ["- **WHEN** a name has a comma", "", "section-empty"],
  ]);
});

Deno.test("the manual's spec-kit contract accepts a specification and refuses damaged ones", () => {
  const sound = `# Feature Specification: Export

**Feature Branch**: \`004-export\`

## User Scenarios & Testing *(mandatory)*
### User Story 1 - Export orders (Priority: P1)
1. **Given** two orders, **When** I export, **Then** the file has two rows
### Edge Cases
- There are no orders.

## Requirements *(mandatory)*
### Functional Requirements
- **FR-001**: Orders MUST be exported as CSV.

## Success Criteria *(mandatory)*
### Measurable Outcomes
- **SC-001**: An export takes under a second.
`;
  assertExample("speckit", "specs/004-export/spec.md", sound, [
    ["004-export", "[###-feature-name]", "placeholder"],
    ["as CSV", "as [NEEDS CLARIFICATION: which format?]", "placeholder"],
    [/### User Story.*\n/, "", "heading-missing"],
    ["**Then** ", "", "section-content"],
    ["**FR-001**: ", "", "section-content"],
    [/## Success[^]*/, "", "heading-missing"],
  ]);
});
