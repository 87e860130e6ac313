site_name: textflock
site_dir: build/site
use_directory_urls: false # so that the pages open from a folder, with no server
strict: true
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
hooks:
  - docs/site_pages.py
exclude_docs: |
  *.py
  __pycache__
nav:
  - Home: index.md
  - glossary.md
  - platforms.md
  - Vectors: [clustering-embeddings.md, neighbours.md, vectors.md, approximate.md, agglomerative.md, switching.md, accelerate.md]
  - Short texts: [topics-from-tickets.md, topics.md, tickets.md, short-texts.md, embeddings.md, dates.md]
  - Translation memories: [deploying.md, preparing.md, domains.md, evaluation.md, months.md]
  - Language models: [scoring-text.md, language-models.md]
  - Files: [formats.md, reports.md, older-files.md]
  - Reference: [reference/python.md, reference/commands.md]
  - changelog.md
  - Benchmarks:
      - benchmarks/survey.md
      - benchmarks/accelerate.md
      - benchmarks/neighbours.md
      - benchmarks/vectors.md
      - benchmarks/approximate.md
      - benchmarks/hierarchy.md
      - benchmarks/texts.md
      - benchmarks/tickets.md
      - benchmarks/embeddings.md
      - benchmarks/domains.md
      - benchmarks/language_models.md
      - benchmarks/evaluation.md
      - benchmarks/decisions.md
      - benchmarks/months.md
      - benchmarks/readers.md
      - benchmarks/reports.md
      - benchmarks/abi3.md
  - Inside: [papers.md, delta-bound.md, architecture.md, development.md]
