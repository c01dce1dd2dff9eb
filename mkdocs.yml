site_name: semicrf
site_description: Label spans of a sequence with fast, exact semi-Markov CRFs.
site_dir: build/manual
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - guide.md
  - models.md
  - knowledge.md
  - formats.md
  - evaluation.md
  - deployment.md
  - integrations.md
  - layers.md
  - lattice.md
  - inference.md
  - reference.md
  - benchmarks.md
  - development.md
