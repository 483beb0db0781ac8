site_name: deeplinear
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - autorefs
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
            heading_level: 3
            members_order: source
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
nav:
  - index.md
  - Start:
      - getting-started.md
      - files.md
      - output.md
  - Feature norms:
      - semantics.md
      - frequencies.md
      - scoring.md
  - Languages:
      - languages.md
      - speakers.md
      - chains.md
      - inflection.md
  - own-models.md
  - Theory:
      - reproduce.md
      - methods.md
      - planning.md
      - model-collapse.md
      - systematicity.md
      - learners.md
      - generators.md
  - Scale:
      - sweeps.md
      - large-data.md
  - Evidence:
      - findings.md
      - levels.md
      - limits.md
      - benchmarks.md
      - published-data.md
  - Reference:
      - formulas.md
      - semantic-formulas.md
      - api.md
      - run-files.md
      - architecture.md
