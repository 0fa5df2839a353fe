# A JSON Schema for notes/analysis-plan.yml: the units that a static analyser should be run on.
type: object
required: [units]
properties:
  units:
    type: array
    minItems: 1
    items:
      type: object
      required: [path, language, build_mode]
      properties:
        path: { type: string, minLength: 1 }
        language: { type: string, minLength: 1 }
        build_mode: { enum: [none, autobuild, manual] }
        build_command: { type: [string, "null"] }
        exclude: { type: array, items: { type: string } }
      if: { required: [build_mode], properties: { build_mode: { const: manual } } }
      then: { required: [build_command], properties: { build_command: { type: string, minLength: 1 } } }
