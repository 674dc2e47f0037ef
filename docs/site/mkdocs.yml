# pages.py adds the navigation. Paths are from .build-site.
site_name: graft
docs_dir: pages
site_dir: html
strict: true
validation: {anchors: warn, absolute_links: warn, unrecognized_links: warn, omitted_files: warn}
not_in_nav: /source/

theme:
  name: material
  font: false
  icon: {logo: material/source-branch}
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: teal
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
      accent: deep orange
  features: [navigation.tabs, navigation.tabs.sticky, navigation.prune, toc.follow, content.code.copy]
extra_css: [style.css]
extra:
  generator: false
  polyfills: [instead-of-iframe-worker.js]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # Headings get the anchors that a git host gives them.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - offline
  - search:
      separator: '[\s\-,:;!=?*&`"/.()<>\[\]{}]+'
      # Without a filter of common words, since If, Not and Where are node types.
      pipeline: [trimmer]
  - mkdocstrings:
      handlers:
        python:
          paths: [../examples/python]
          options:
            allow_inspection: false
            extensions: [../docs/site/stub_overloads.py]
            overloads_only: true
            filters: ["!^_"]
            merge_init_into_class: true
            show_submodules: true
            line_length: 100
            docstring_section_style: list
            # One entry may explain several parameters.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            show_if_no_docstring: true
            show_source: false
            show_root_toc_entry: false
            show_root_members_full_path: true
            members_order: source
            group_by_category: false
            separate_signature: true
            show_signature_annotations: true
            signature_crossrefs: true
