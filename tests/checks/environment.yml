name: apr-studio-checks
channels:
  - conda-forge
  - nodefaults
dependencies:
  # pyapr 1.0.7 has no wheel for a later Python, and predates NumPy 2.
  - python=3.11
  - pip
  # Importing pyapr loads Qt, which needs these.
  - libgl
  - libglib
  - pip:
      - pyapr==1.0.7
      - numpy==1.26.4
      - scipy==1.17.1
      - h5py==3.16.0
      - hdf5plugin==7.1.0
      - tifffile==2026.3.3
      - imagecodecs==2026.1.14
      - zarr==3.1.5
      - ome-zarr==0.18.0
      - ome-zarr-models==1.7
