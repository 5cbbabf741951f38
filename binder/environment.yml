channels:
  - conda-forge
dependencies:
  - python=3.14
  - nodejs>=26 # builds the widgets
  - pip
