# A user's environment for the wheel. Its Python is later than the one that built it.
name: apr-studio-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  # napari's window under Xvfb
  - pyside6=6.11
  - mesalib
  - pip:
      - napari==0.10.0
      - numpy==2.6.0
      - dask==2026.11.0
      - h5py==3.16.0
      - hdf5plugin==7.1.0
      - tifffile==2027.1.1
      - vtk==9.7.3
      - pytest==9.2.0
