# The hooks run the tools of the current environment, so they agree with .ci/check.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, jupyter, markdown]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^rulesql/.*\.py$
        pass_filenames: false
