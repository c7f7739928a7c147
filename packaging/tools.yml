name: apr-studio-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
  - constructor=3.14
