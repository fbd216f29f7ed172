version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^ir\.Node\.Recorded$', msg: use the functions of internal/pass/checkpoint.go}
    # Imports run one way: the API, engine, record, program, exec, plan, and then the compiler.
    depguard:
      rules:
        compiler:
          files: ["**/ir/**", "**/passes/**", "**/codegen/**", "**/frontend/**", "**/runtime/*.go", "!$test"]
          deny:
            - {pkg: "github.com/fusec/fusec/internal/engine", desc: the engine is above this}
        plan:
          files: ["**/internal/engine/plan/*.go"]
          deny:
            - {pkg: "github.com/fusec/fusec/runtime", desc: planning needs no driver}
            - {pkg: "github.com/fusec/fusec/internal/cl$", desc: planning needs no driver}
            - {pkg: "github.com/fusec/fusec/internal/engine/exec", desc: planning needs no driver}
            - {pkg: "github.com/fusec/fusec/internal/engine/program", desc: planning needs no driver}
            - {pkg: "github.com/fusec/fusec/internal/engine/record", desc: planning needs no driver}
        exec:
          files: ["**/internal/engine/exec/*.go"]
          deny:
            - {pkg: "github.com/fusec/fusec/passes", desc: running takes only a Plan}
            - {pkg: "github.com/fusec/fusec/codegen", desc: running takes only a Plan}
            - {pkg: "github.com/fusec/fusec/frontend", desc: running takes only a Plan}
            - {pkg: "github.com/fusec/fusec/internal/engine/program", desc: running takes only a Plan}
            - {pkg: "github.com/fusec/fusec/internal/engine/record", desc: running takes only a Plan}
        program:
          files: ["**/internal/engine/program/*.go"]
          deny:
            - {pkg: "github.com/fusec/fusec/passes", desc: a program knows of no graph}
            - {pkg: "github.com/fusec/fusec/internal/engine/record", desc: a program knows of no graph}
        engine:
          files: ["**/internal/engine/**"]
          deny:
            - {pkg: "github.com/fusec/fusec$", desc: the API is above the engine}
        api:
          files: ["${base-path}/*.go", "!$test"]
          deny:
            - {pkg: "github.com/fusec/fusec/codegen", desc: the engine plans and caches}
            - {pkg: "github.com/fusec/fusec/internal/cache", desc: the engine plans and caches}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path: '^(ir/|internal/pass/checkpoint)'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
