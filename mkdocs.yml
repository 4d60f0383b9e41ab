site_name: IRT Workbench
strict: true
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md]

theme:
  name: material
  font: false # the site loads nothing from elsewhere
  features: [content.code.copy, navigation.sections, search.highlight]
extra_css: [site.css]

markdown_extensions:
  - attr_list
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/_.;]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            docstring_section_style: list

nav:
  - Start:
      - Overview: index.md
      - install.md
      - guide.md
      - tutorial.md
      - command-line.md
      - from-mirt-and-brms.md
      - glossary.md
  - Data:
      - file-formats.md
      - weights.md
      - dimensionality.md
      - simulation.md
  - Models:
      - models.md
      - pooling.md
      - item-features.md
      - Groups, DIF and banks: populations.md
      - dimensions.md
      - Shapes and skewed links: shapes.md
      - testlets.md
      - engines.md
  - After a fit:
      - item-review.md
      - checks.md
      - scoring.md
      - decisions.md
      - linking.md
      - reports.md
  - Studies and teaching:
      - studies.md
      - planning.md
      - why-pool.md
      - workshop.md
      - classroom.md
  - Reference:
      - api.md
      - stored-formats.md
      - access.md
      - computation.md
      - coordinates.md
      - references.md
      - changelog.md
  - Evidence:
      - Overview: evidence/index.md
      - evidence/accuracy.md
      - evidence/coverage.md
      - evidence/public-tests.md
      - Pooling: evidence/pooling.md
      - evidence/planning.md
      - evidence/detection.md
      - Decisions: evidence/decisions.md
      - Several dimensions: evidence/dimensions.md
      - Linking: evidence/linking.md
      - evidence/shapes.md
      - Testlets: evidence/testlets.md
      - Survey weights: evidence/weights.md
      - How many dimensions: evidence/dimensionality.md
      - evidence/speed.md
      - Replication: evidence/replication.md
  - Project:
      - contributing.md
      - architecture.md
      - Licence: licence.md
      - data-notice.md
