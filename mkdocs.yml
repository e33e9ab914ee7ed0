# uv run mkdocs serve. The site loads nothing from another host, and its pages also open straight from a disk.
site_name: dolbom
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  palette:
    primary: teal
  features: [content.code.copy, navigation.sections]
extra:
  generator: false
plugins:
  - search:
      lang: [en, ko]
markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # keeps Hangul

nav:
  - Start: index.md
  - Install: install.md
  - Guides:
      - Nurse: guide-nurse.md
      - 방문간호사: guide-nurse.ko.md
      - Guardian: guide-guardian.md
      - 보호자: guide-guardian.ko.md
      - Infection-control officer: guide-officer.md
      - Analyst: guide-analyst.md
  - The console:
      - Today: console.md
      - Residents and maps: console-residents.md
      - Infection and forecasts: console-outbreak.md
      - Welfare, import and admin: console-office.md
  - The server:
      - Running and upgrading: service.md
      - Deploying: deploying.md
      - Devices: devices.md
      - The API: api.md
      - Privacy: privacy.md
  - Methods:
      - The brief: brief.md
      - Tracks: tracks.md
      - At home: home.md
      - The home paper: home-paper.md
      - Falls: falls.md
      - Infection risk: risk.md
      - Forecasts: forecast.md
      - The graph networks: forecast-networks.md
      - Welfare: welfare.md
      - The welfare paper: welfare-paper.md
      - Searching a catalogue: catalogue.md
      - Accuracy and speed: figures.md
  - Reference:
      - Commands and library: commands.md
      - Options: options.md
      - Files: files.md
      - Columns: columns.md
      - Settings: settings.md
      - Large input and clusters: cluster.md
  - Developing:
      - Contributing: contributing.md
      - Architecture: architecture.md
