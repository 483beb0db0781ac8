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
      - generators.md
      - methods.md
      - report.md
  - Iterated learning:
      - frequencies.md
      - planning.md
      - model-collapse.md
      - systematicity.md
      - learners.md
      - nonlinear.md
  - Semantic development:
      - semantics.md
      - scoring.md
  - Languages:
      - languages.md
      - word-chains.md
      - speakers.md
      - inflection.md
      - channels.md
  - Scale:
      - sweeps.md
      - large-data.md
  - The science:
      - reproduce.md
      - formulas.md
      - semantic-formulas.md
      - published-data.md
  - Reference:
      - api.md
      - run-files.md
      - benchmarks.md
      - limits.md
      - architecture.md
